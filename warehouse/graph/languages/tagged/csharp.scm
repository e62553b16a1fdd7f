(namespace_declaration name: (_) @name body: (_) @body) @namespace
(file_scoped_namespace_declaration name: (_) @name) @namespace
(using_directive name: (_) @alias (_) @target .) @import
(using_directive !name (_) @target .) @import @is.wildcard
(using_directive "global" @is.global) @import

(class_declaration name: (_) @name) @define.class
(class_declaration (base_list [(identifier) (generic_name) (qualified_name)] @base)) @define.class
(class_declaration (modifier "partial") @is.open) @define.class
(record_declaration name: (_) @name) @define.class
(record_declaration (base_list [(identifier) (generic_name) (qualified_name)] @base)) @define.class
(record_declaration (base_list (primary_constructor_base_type type: (_) @base))) @define.class
(struct_declaration name: (_) @name) @define.struct
(struct_declaration (base_list (_) @base)) @define.struct
(struct_declaration (modifier "partial") @is.open) @define.struct
(interface_declaration name: (_) @name) @define.interface
(interface_declaration (base_list (_) @base)) @define.interface
(enum_declaration name: (_) @name) @define.enum
(enum_member_declaration name: (_) @name) @define.constant
(delegate_declaration name: (_) @name) @define.type
(method_declaration name: (_) @name parameters: (_) @parameters) @define.function
(method_declaration (attribute_list (attribute name: (_) @label))) @define.function
(method_declaration (explicit_interface_specifier) @is.unlisted) @define.function
(constructor_declaration name: (_) @name parameters: (_) @parameters) @define.function
(constructor_declaration (modifier "static") @is.unlisted) @define.function
(operator_declaration operator: _ @name) @define.function @is.unlisted
(local_function_statement name: (_) @name parameters: (_) @parameters) @define.function
(property_declaration name: (_) @name) @define.property
(property_declaration (explicit_interface_specifier) @is.unlisted) @define.property
(event_declaration name: (_) @name) @define.property
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @define.field
(field_declaration (modifier "const") @is.constant) @define.field
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @define.field

(type_parameter name: (_) @type_parameter)
(parameter type: (_)? @shape name: (_) @pattern) @parameter
(parameter "=" @is.optional) @parameter
(parameter_list name: (identifier) @parameter @is.variadic)
(implicit_parameter) @parameter
(variable_declarator name: (_) @pattern) @binding
(declaration_expression name: (_) @pattern) @binding
(declaration_pattern name: (_) @pattern) @binding
(catch_declaration name: (_) @pattern) @binding
(from_clause name: (_) @pattern) @binding
(parenthesized_variable_designation) @binding @pattern
(foreach_statement left: (_) @pattern right: (_) @value) @block
[(block) (for_statement) (using_statement) (catch_clause) (lambda_expression)
 (anonymous_method_expression) (indexer_declaration) (conversion_operator_declaration)] @block

(invocation_expression function: (_) @callee arguments: (_) @arguments) @call
(object_creation_expression type: (_) @callee arguments: (_)? @arguments) @call @is.construction
(constructor_initializer ["base" "this"] @callee (argument_list) @arguments) @call @is.again

(argument name: (_) @skip)
(initializer_expression (assignment_expression left: (identifier) @skip))
(generic_name (identifier) @inner) @wrapper
(member_access_expression expression: _ @of name: (_) @name) @member
(member_binding_expression "." @of name: (_) @name) @member
(qualified_name qualifier: (_) @of name: (_) @name) @path @is.type
"this" @this
"base" @super
(_ type: (identifier) @type)
(method_declaration returns: (identifier) @type)
(type_argument_list (identifier) @type)
(attribute name: (identifier) @type)
(identifier) @read
