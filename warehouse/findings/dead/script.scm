; What is exported stands in an export_statement, and so is no child of the program.
(program
  [(function_declaration name: (_) @name)
   (generator_function_declaration name: (_) @name)
   (class_declaration name: (_) @name)] @definition)
(program
  (lexical_declaration
    . (variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) .)
  @definition)
(program
  (lexical_declaration
    . (variable_declarator name: (identifier) @name value: [(string) (number) (regex) (array) (object)]) .)
  @definition @constant)
(method_definition name: (private_property_identifier) @name) @definition
