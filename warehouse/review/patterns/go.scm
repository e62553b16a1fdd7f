((call_expression
   function: (selector_expression) @_callee
   arguments: (argument_list
     (interpreted_string_literal) @_shell . (interpreted_string_literal) @_flag .
     [(binary_expression) (call_expression function: (selector_expression field: (_) @_format))]
   )) @finding
 (#match? @_callee "^exec[.]Command(Context)?$")
 (#match? @_shell "\\b(ba|z)?sh\"$")
 (#eq? @_flag "\"-c\"")
 (#eq? @_format "Sprintf")
 (#set! rule "shell-injection") (#set! priority "high")
 (#set! message "A value is pasted into a shell command. Run the program with its arguments"))

; Only in the place of a value: a table's name cannot be a parameter.
((call_expression
   function: (selector_expression field: (_) @_method)
   arguments: (argument_list [(binary_expression) (call_expression)] @finding))
 (#match? @_method "^(Query(Row)?|Exec)(Context)?$|^Raw$")
 (#match? @finding "(?is)^(fmt[.]Sprintf[(])?\\s*[\"`]\\s*(select|insert|update|delete)\\b.*([=<>]|\\blike|\\bvalues *[(]) *('?%[sv]|'?[\"`] *[+] *(?-i:[a-z])[\\w.]*(?![\\w.(]))")
 (#set! rule "sql-injection") (#set! priority "high")
 (#set! message "A value is pasted into SQL. Pass it as a parameter"))

((keyed_element . (_) @_key . (_) @_value) @finding
 (#eq? @_key "InsecureSkipVerify")
 (#eq? @_value "true")
 (#set! rule "tls-unverified") (#set! priority "high")
 (#set! message "The server's certificate is not checked"))
