; A text in capitals is taken for a constant, which no outsider chooses.

((call
   function: (attribute) @_callee
   arguments: (argument_list . [
     (string (interpolation expression: (_) @_part))
     (binary_operator left: (string) right: [(identifier) (attribute) (subscript) (tuple)] @_part)
     (call function: (attribute object: (string)) arguments: (argument_list . (_) @_part))
   ] @finding))
 (#match? @_callee "^(os[.](system|popen)|subprocess[.]get(status)?output)$")
 (#not-match? @_part "^[A-Z_.]+$|quote[(]|shlex[.]")
 (#set! rule "shell-injection") (#set! priority "high")
 (#set! message "A value is pasted into a shell command. Pass a list of arguments instead"))

((call
   arguments: (argument_list . [
     (string (interpolation expression: (_) @_part))
     (binary_operator left: (string) right: [(identifier) (attribute) (subscript) (tuple)] @_part)
     (call function: (attribute object: (string)) arguments: (argument_list . (_) @_part))
   ] (keyword_argument name: (_) @_name value: (true)))) @finding
 (#eq? @_name "shell")
 (#not-match? @_part "^[A-Z_.]+$|quote[(]|shlex[.]")
 (#set! rule "shell-injection") (#set! priority "high")
 (#set! message "A value is pasted into a shell command. Pass a list of arguments instead"))

; Only in the place of a value: a table's name cannot be a parameter.
((call
   function: (attribute attribute: (_) @_method)
   arguments: (argument_list . [
     (string (interpolation))
     (binary_operator left: (string))
     (binary_operator left: (binary_operator left: (string)))
     (call function: (attribute object: (string)))
   ] @finding))
 (#any-of? @_method "execute" "executemany" "executescript" "raw")
 (#match? @finding "(?is)\\b(select|insert|update|delete)\\b.*([=<>]|\\blike|\\bvalues *[(]) *('%?[{]|[{](?-i:[a-z])\\w*([.]\\w+)*[}]|'?%[sd].*[\"'] *%|'?\" *[+] *(?-i:[a-z]))")
 (#set! rule "sql-injection") (#set! priority "high")
 (#set! message "A value is pasted into SQL. Pass it as a parameter"))

((call
   function: (identifier) @_callee
   arguments: (argument_list . (_) @_code)) @finding
 (#any-of? @_callee "eval" "exec")
 (#not-match? @_code "^([\"']|compile[(])")
 (#set! rule "eval") (#set! priority "low")
 (#set! message "A computed text is run as code"))

((call function: (attribute) @_callee) @finding
 (#match? @_callee "^yaml[.](unsafe_)?load(_all)?$")
 (#match? @finding "^yaml[.]unsafe_|[ =,.]C?(Unsafe)?Loader *,?\\s*[)]$")
 (#set! rule "unsafe-deserialization") (#set! priority "high")
 (#set! message "This YAML loader can run code. Use yaml.safe_load"))

((call
   function: (attribute) @_callee
   arguments: (argument_list (keyword_argument name: (_) @_name value: (false)) @finding))
 (#eq? @_name "verify")
 (#match? @_callee "(?i)requests|httpx|session|client")
 (#set! rule "tls-unverified") (#set! priority "high")
 (#set! message "The server's certificate is not checked"))

((except_clause "except" . ":" (block . (pass_statement) .)) @finding
 (#set! rule "swallowed-error") (#set! priority "medium")
 (#set! message "A bare except hides every error, even Ctrl-C"))

((call function: (_) @_callee arguments: (argument_list . ")")) @finding
 (#match? @_callee "^(breakpoint|(i?pdb|pudb)[.]set_trace)$")
 (#set! rule "debugger") (#set! priority "medium") (#set! in "all")
 (#set! message "A breakpoint was left in"))

((assert_statement . (tuple (_) (_)) .) @finding
 (#set! rule "assert-on-tuple") (#set! priority "medium") (#set! in "all")
 (#set! message "A tuple is always true, so this assertion cannot fail"))
