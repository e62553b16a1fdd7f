; C and C++.

((call_expression function: (identifier) @_callee) @finding
 (#eq? @_callee "gets")
 (#set! rule "buffer-overflow") (#set! priority "high")
 (#set! message "gets cannot be told the size of its buffer. Use fgets"))

((call_expression function: (identifier) @_callee arguments: (argument_list . (identifier) @_format .)) @finding
 (#eq? @_callee "printf")
 (#not-match? @_format "^[A-Z_]+$")
 (#set! rule "format-string") (#set! priority "medium")
 (#set! message "A variable is used as the format. Print it with %s"))
