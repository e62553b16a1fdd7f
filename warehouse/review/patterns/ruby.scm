((call method: (_) @_method arguments: (argument_list . (string (interpolation)) @finding))
 (#any-of? @_method "where" "find_by_sql" "execute")
 (#match? @finding "(?i)([=<>]|\\blike) *'?%?#[{](?-i:[a-z@])(?![\\w.]*quote)")
 (#set! rule "sql-injection") (#set! priority "high")
 (#set! message "A value is pasted into SQL. Pass it as a parameter"))

((call receiver: (_) @_receiver method: (_) @_method) @finding
 (#eq? @_receiver "binding")
 (#any-of? @_method "pry" "irb" "break")
 (#set! rule "debugger") (#set! priority "medium") (#set! in "all")
 (#set! message "A breakpoint was left in"))
