((invocation_expression
   function: (member_access_expression name: (_) @_method)
   arguments: (argument_list . (argument (interpolated_string_expression)) @finding))
 (#match? @_method "^(From|Execute)SqlRaw(Async)?$")
 (#match? @finding "(?i)([=<>]|\\blike) *'?%?[{](?-i:[a-z])")
 (#set! rule "sql-injection") (#set! priority "high")
 (#set! message "A value is pasted into SQL. Pass it as a parameter"))
