[(method_declaration body: (_) @body) (constructor_declaration body: (_) @body)] @function @scope
[(block) (lambda_expression) (for_statement) (foreach_statement) (catch_clause)] @scope

(parameter name: (_) @local)
(variable_declarator name: (_) @local)
(foreach_statement left: (identifier) @local)
(catch_declaration name: (_) @local)

(member_access_expression name: (_) @member)
(member_binding_expression name: (_) @member)
(argument name: (_) @member)
(initializer_expression (assignment_expression left: (identifier) @member))
