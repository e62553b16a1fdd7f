[(method_declaration body: (_) @body) (constructor_declaration body: (_) @body)] @function @scope
[(block) (lambda_expression) (for_statement) (enhanced_for_statement) (catch_clause)
 (try_with_resources_statement)] @scope

(formal_parameter name: (_) @local)
(catch_formal_parameter name: (_) @local)
(spread_parameter (variable_declarator name: (_) @local))
(local_variable_declaration (variable_declarator name: (_) @local) @after)
(enhanced_for_statement name: (_) @local)
(resource name: (_) @local)
(lambda_expression parameters: [(identifier) @local (inferred_parameters (identifier) @local)])

(field_access field: (_) @member)
(method_invocation name: (_) @member)
(method_reference "::" (identifier) @member)
