(package_header (identifier) @name) @namespace
(import_header (identifier) @target) @import
(import_header (import_alias (_) @alias)) @import
(import_header (wildcard_import) @is.wildcard) @import

(class_declaration "interface" (type_identifier) @name) @define.interface
(class_declaration "interface" (delegation_specifier (user_type) @base)) @define.interface
(class_declaration "enum" (type_identifier) @name) @define.enum
(class_declaration (type_identifier) @name) @define.class
(object_declaration (type_identifier) @name) @define.class
(object_literal) @define.class
(_ (delegation_specifier
  [(user_type) @base (constructor_invocation (user_type) @base) (explicit_delegation (user_type) @base)])) @define.class
(class_declaration (modifiers (visibility_modifier "private") @is.private)) @define.class
(class_declaration (primary_constructor) @is.primary) @define.class
(enum_entry (simple_identifier) @name) @define.constant
(type_alias (type_identifier) @name (user_type)? @aliased) @define.type
(function_declaration (simple_identifier) @name (function_value_parameters) @parameters) @define.function
(function_declaration receiver: (_) @receiver @is.extension) @define.function
(function_declaration (modifiers (annotation [(user_type) @label (constructor_invocation (user_type) @label)]))) @define.function
(function_declaration (modifiers (visibility_modifier "private") @is.private)) @define.function
(secondary_constructor (function_value_parameters) @parameters) @define.function
(class_parameter (binding_pattern_kind) (simple_identifier) @name) @define.property
(source_file (property_declaration (variable_declaration (simple_identifier) @name)) @define.variable)
(class_body (property_declaration (variable_declaration (simple_identifier) @name)) @define.property)
(enum_class_body (property_declaration (variable_declaration (simple_identifier) @name)) @define.property)
(source_file (property_declaration (modifiers (visibility_modifier "private") @is.private)) @define.variable)
(source_file (property_declaration (modifiers (property_modifier) @is.constant)) @define.variable)
(class_body (property_declaration (modifiers (property_modifier) @is.constant)) @define.property)
(source_file (property_declaration receiver: (_) @receiver @is.extension) @define.variable)

(type_parameter (type_identifier) @type_parameter)
(parameter (simple_identifier) @pattern (_) @shape) @parameter
(function_value_parameters (parameter) @parameter . "=" @is.optional)
(function_value_parameters (parameter_modifiers (parameter_modifier "vararg")) @is.variadic . (parameter) @parameter)
(class_parameter (simple_identifier) @pattern) @binding
(parameter_with_optional_type (simple_identifier) @pattern) @binding
(property_declaration (variable_declaration (simple_identifier) @pattern) "=" . (_) @value) @binding
(variable_declaration (simple_identifier) @pattern) @binding
(catch_block (simple_identifier) @pattern) @block
[(statements) (lambda_literal) (anonymous_function) (for_statement) (when_expression) (setter)
 (function_type)] @block

(call_expression . (_) @callee (call_suffix (value_arguments)? @arguments (annotated_lambda)? @argument)) @call
(call_expression (call_expression (call_suffix (value_arguments) .)) @call (call_suffix . (annotated_lambda) @argument))
(infix_expression . (_) @of . (simple_identifier) @name . (_) @argument) @call
(constructor_invocation (user_type) @callee (value_arguments) @arguments) @call
(constructor_delegation_call ["this" "super"] @callee (value_arguments) @arguments) @call @is.again

(value_argument (simple_identifier) @skip . "=")
(callable_reference (type_identifier) @of (simple_identifier) @name) @member
(navigation_expression . (_) @of (navigation_suffix (simple_identifier) @name)) @member
(directly_assignable_expression . (_) @of (navigation_suffix (simple_identifier) @name)) @member
(user_type (type_identifier) (type_identifier)) @dotted @is.type
(user_type (type_identifier) @inner) @wrapper
(this_expression (type_identifier)) @skip
(super_expression (_)) @skip
[(this_expression) "this"] @this
[(super_expression) "super"] @super
(type_identifier) @type
[(simple_identifier) (interpolated_identifier)] @read
