(function_definition body: (_) @body) @function @scope
[(compound_statement) (for_statement)] @scope

(parameter_declaration declarator: (identifier) @local)
(declaration declarator: (identifier) @local)
(init_declarator declarator: (identifier) @local) @after
(pointer_declarator declarator: (identifier) @local)
(array_declarator declarator: (identifier) @local)
