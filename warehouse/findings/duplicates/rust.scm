(function_item body: (_) @body) @function @scope
[(block) (closure_expression) (for_expression)] @scope

(parameter pattern: (identifier) @local)
(closure_parameters (identifier) @local)
(let_declaration pattern: [(identifier) @local (tuple_pattern (identifier) @local)]) @after
(for_expression pattern: (identifier) @local value: (_) @after)

(scoped_identifier (identifier) @member)
(macro_invocation macro: (_) @member)
(token_tree ["." "::"] . (identifier) @member)
(shorthand_field_initializer (identifier) @pinned)
