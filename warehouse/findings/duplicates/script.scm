[(function_declaration body: (_) @body) (generator_function_declaration body: (_) @body)
 (function_expression body: (_) @body) (arrow_function body: (_) @body)
 (method_definition body: (_) @body)] @function @scope
[(statement_block) (for_statement) (for_in_statement) (catch_clause)] @scope

(variable_declarator name: (identifier) @local)
(arrow_function parameter: (identifier) @local)
(for_in_statement kind: _ left: (identifier) @local)
(catch_clause parameter: (identifier) @local)
(rest_pattern (identifier) @local)
(variable_declarator name: (array_pattern (identifier) @local))
(variable_declarator name: (object_pattern (pair_pattern value: (identifier) @local)))

; In `{a}` the name is also a key.
(shorthand_property_identifier) @pinned
