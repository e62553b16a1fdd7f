((method_invocation
   object: (_) @_object name: (_) @_method
   arguments: (argument_list . (binary_expression right: (identifier) @_part) @finding))
 (#eq? @_object "Runtime.getRuntime()")
 (#eq? @_method "exec")
 (#not-match? @_part "^[A-Z_]+$")
 (#set! rule "shell-injection") (#set! priority "high")
 (#set! message "A value is pasted into a command. Use ProcessBuilder with a list of arguments"))

; Only in the place of a value: a table's name cannot be a parameter.
((method_invocation name: (_) @_method arguments: (argument_list . (binary_expression) @finding))
 (#match? @_method "^(execute(Query|Update)?|prepareStatement|create(Native)?Query|query(For\\w+)?|update)$")
 (#match? @finding "(?is)\\b(select|insert|update|delete)\\b.*([=<>]|\\blike|\\bvalues *[(]) *'?%?\" *[+] *(?-i:[a-z])")
 (#set! rule "sql-injection") (#set! priority "high")
 (#set! message "A value is pasted into SQL. Pass it as a parameter"))

((binary_expression operator: ["==" "!="] right: (string_literal)) @finding
 (#set! rule "string-identity") (#set! priority "medium")
 (#set! message "This compares strings by identity. Use equals"))

((catch_clause (catch_formal_parameter (catch_type) @_type name: (_) @_name) body: (_) @_body) @finding
 (#any-of? @_type "Exception" "Throwable")
 (#not-match? @_name "^(ignored?|expected|unused|_)$")
 (#match? @_body "^[{]\\s*[}]$")
 (#set! rule "swallowed-error") (#set! priority "medium")
 (#set! message "An empty catch hides every error"))
