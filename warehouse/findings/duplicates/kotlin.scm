(function_declaration (function_body) @body) @function @scope
[(statements) (lambda_literal) (for_statement)] @scope

(parameter (simple_identifier) @local)
(property_declaration (variable_declaration (simple_identifier) @local)) @after
(for_statement (variable_declaration (simple_identifier) @local))
(lambda_parameters (variable_declaration (simple_identifier) @local))

(navigation_suffix (simple_identifier) @member)
(value_argument (simple_identifier) @member . "=")
(interpolated_identifier) @pinned
