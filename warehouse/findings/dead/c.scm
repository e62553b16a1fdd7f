(function_definition
  (storage_class_specifier "static")
  declarator: [(function_declarator declarator: (identifier) @name)
               (pointer_declarator (function_declarator declarator: (identifier) @name))]) @definition
