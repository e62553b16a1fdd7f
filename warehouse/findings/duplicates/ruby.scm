[(method body: (_) @body) (singleton_method body: (_) @body)] @function @scope
[(block) (do_block)] @scope

(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
(optional_parameter name: (_) @local)
(assignment left: (identifier) @local)

(call method: (_) @member)
