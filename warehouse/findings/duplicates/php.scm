[(function_definition body: (_) @body) (method_declaration body: (_) @body)] @function @scope

(simple_parameter name: (variable_name (name) @local))
(assignment_expression left: (variable_name (name) @local))
(foreach_statement "as" . [(variable_name (name) @local) (pair (variable_name (name) @local))])

(member_access_expression name: (name) @member)
(member_call_expression name: (name) @member)
(nullsafe_member_access_expression name: (name) @member)
(nullsafe_member_call_expression name: (name) @member)
(scoped_call_expression name: (name) @member)
(function_call_expression function: (name) @member)
(argument name: (_) @member)
(scoped_property_access_expression name: (variable_name (name) @member))
(global_declaration (variable_name (name) @pinned))
