((function_call_expression function: (name) @_callee arguments: (arguments . (_) @_first)) @finding
 (#any-of? @_callee "system" "exec" "shell_exec" "passthru" "popen")
 (#match? @_first "[$]_(GET|POST|REQUEST|COOKIE)\\b")
 (#not-match? @_first "escapeshell")
 (#set! rule "shell-injection") (#set! priority "high")
 (#set! message "Part of the request is pasted into a shell command"))

((function_call_expression function: (name) @_callee arguments: (arguments . (_) @_first)) @finding
 (#eq? @_callee "unserialize")
 (#match? @_first "[$]_(GET|POST|REQUEST|COOKIE)\\b")
 (#set! rule "unsafe-deserialization") (#set! priority "high")
 (#set! message "Unserializing part of the request can run code. Use JSON"))
