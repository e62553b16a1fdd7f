(function_declaration name: (_) @name body: (_)) @definition
(method_declaration name: (_) @name body: (_)) @definition
(source_file (type_declaration . (type_spec name: (_) @name) .) @definition)
