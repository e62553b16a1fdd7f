; Read before c.scm, so these patterns win.
(namespace_definition name: (_) @name body: (_) @body) @namespace
(namespace_definition !name body: (_) @body) @namespace @is.static
(using_declaration "namespace" @is.wildcard [(identifier) (qualified_identifier)] @target) @import
(field_declaration_list (using_declaration) @skip)
(using_declaration (qualified_identifier) @target) @import
(namespace_alias_definition name: (_) @alias (_) @target .) @import
(friend_declaration) @skip

(function_definition
  !type
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (_ . (parameter_declaration) @receiver . (parameter_declaration) @name .))
  (#match? @_macro "^(TYPED_)?TEST(_[FP])?$")) @define.function @is.test @is.unlisted
(function_definition
  !type declarator: (function_declarator declarator: (identifier) @_macro)
  (#eq? @_macro "TEST")) @define.function @is.detached
(class_specifier name: (_) @name body: (_)) @define.class
(class_specifier (base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)) @define.class
(struct_specifier (base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)) @define.struct
(enum_specifier ["class" "struct"] name: (_) @name body: (_)) @define.enum @is.scoped
(alias_declaration name: (_) @name type: (type_descriptor type: (_) @aliased)) @define.type
(field_declaration default_value: (number_literal) @is.abstract) @define.field
(field_declaration (storage_class_specifier "static") (type_qualifier) @is.constant) @define.field

(type_parameter_declaration (type_identifier) @type_parameter)
(optional_type_parameter_declaration name: (_) @type_parameter)
(optional_parameter_declaration type: (_) @shape declarator: (_)? @pattern) @parameter @is.optional
(variadic_parameter_declaration declarator: (_) @pattern) @parameter @is.variadic
(parameter_list "..." @parameter @is.variadic)
(for_range_loop declarator: (_) @pattern right: (_) @value) @block
[(template_declaration) (lambda_expression) (catch_clause) (if_statement) (while_statement)] @block

(new_expression type: (_) @callee arguments: (_)? @arguments) @call
(compound_literal_expression type: [(type_identifier) (qualified_identifier) (template_type)] @callee value: (_) @arguments) @call
(declaration
  type: [(type_identifier) (qualified_identifier) (template_type)] @callee
  declarator: (init_declarator declarator: (identifier) value: (argument_list) @call @arguments))

(reference_declarator (_) @inner) @pointer
(template_type name: (_) @inner) @wrapper
(template_function name: (_) @inner) @wrapper
(template_method name: (_) @inner) @wrapper
(qualified_identifier scope: (_)? @of name: (_) @name) @path
(namespace_identifier) @type
(this) @this
