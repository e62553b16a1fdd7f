[(lambda_expression) (for_range_loop)] @scope
(reference_declarator (identifier) @local)
(for_range_loop declarator: (identifier) @local)
(qualified_identifier name: (identifier) @member)
