[(function_declaration body: (_) @body) (method_declaration body: (_) @body)] @function @scope
[(func_literal) (block) (if_statement) (for_statement) (expression_switch_statement)
 (type_switch_statement) (expression_case) (type_case) (default_case) (function_type)] @scope

(parameter_declaration name: (_) @local)
(variadic_parameter_declaration name: (_) @local)
(short_var_declaration left: (expression_list (identifier) @local)) @after
(range_clause left: (expression_list (identifier) @local) ":=") @after
(var_spec name: (_) @local) @after

(keyed_element . (literal_element (identifier) @member))
