; JavaScript and TypeScript. A text in capitals is taken for a constant, which no outsider chooses.

((call_expression
   function: (_) @_callee
   arguments: (arguments . [
     (template_string (template_substitution (_) @_part))
     (binary_expression left: (string) right: [(identifier) (member_expression)] @_part)
   ] @finding))
 (#match? @_callee "^((cp|child_?[pP]rocess)[.])?exec(Sync)?$")
 (#not-match? @_part "^[A-Z_.]+$|^__dirname$|(?i:quote|escape)")
 (#set! rule "shell-injection") (#set! priority "high")
 (#set! message "A value is pasted into a shell command. Use execFile with a list of arguments"))

; Only in the place of a value: a table's name cannot be a parameter.
((call_expression
   function: (member_expression property: (_) @_method)
   arguments: (arguments . [(template_string) (binary_expression)] @finding))
 (#any-of? @_method "query" "execute" "raw" "$queryRawUnsafe" "$executeRawUnsafe")
 (#match? @finding "(?is)\\b(select|insert|update|delete)\\b.*([=<>]|\\blike|\\bvalues *[(]) *('?%?[$][{]|'?[\"'] *[+] *)(?-i:[a-z])[\\w.]*(?![\\w.(])")
 (#set! rule "sql-injection") (#set! priority "high")
 (#set! message "A value is pasted into SQL. Pass it as a parameter"))

((call_expression function: (identifier) @_callee arguments: (arguments . (_) @_code)) @finding
 (#eq? @_callee "eval")
 (#not-match? @_code "^(\"[^\"]*\"|'[^']*')$")
 (#set! rule "eval") (#set! priority "low")
 (#set! message "A computed text is run as code"))

((assignment_expression
   left: (member_expression property: (_) @_property)
   right: (template_string (template_substitution (_) @_part))) @finding
 (#any-of? @_property "innerHTML" "outerHTML")
 (#not-match? @_part "^[A-Z_.]+$|[(]|(?i:html|safe|escaped)")
 (#set! rule "html-injection") (#set! priority "medium")
 (#set! message "A value is pasted into HTML. Escape it, or set textContent"))

((pair key: (_) @_key value: (false)) @finding
 (#eq? @_key "rejectUnauthorized")
 (#set! rule "tls-unverified") (#set! priority "high")
 (#set! message "The server's certificate is not checked"))

((debugger_statement) @finding
 (#set! rule "debugger") (#set! priority "medium") (#set! in "all")
 (#set! message "A breakpoint was left in"))

((call_expression function: (member_expression) @finding)
 (#match? @finding "^(describe|it|test)[.]only$")
 (#set! rule "focused-test") (#set! priority "high") (#set! in "tests")
 (#set! message "`.only` switches off the other tests"))
