((call_expression
   function: (field_expression field: (_) @_method)
   arguments: (arguments (boolean_literal) @_value) @finding)
 (#any-of? @_method "danger_accept_invalid_certs" "danger_accept_invalid_hostnames")
 (#eq? @_value "true")
 (#set! rule "tls-unverified") (#set! priority "high")
 (#set! message "The server's certificate is not checked"))

((macro_invocation macro: (identifier) @_macro) @finding
 (#eq? @_macro "dbg")
 (#set! rule "debugger") (#set! priority "low")
 (#set! message "A dbg! was left in"))
