(preproc_include path: (string_literal (string_content) @target)) @include @is.relative
(preproc_include path: (system_lib_string) @target) @include

(preproc_def name: (_) @name value: (_)) @define.constant @is.global
(preproc_function_def name: (_) @name parameters: (_) @parameters) @define.function @is.global
(preproc_params (identifier) @parameter @pattern)
(preproc_params "..." @parameter @is.variadic)
[(preproc_def) (preproc_call) (preproc_defined) (attribute_specifier)] @skip
(preproc_ifdef name: (_) @skip)

(function_definition declarator: (_) @name) @define.function @is.outermost
(function_definition (storage_class_specifier "static") @is.static) @define.function
(struct_specifier name: (_) @name body: (_)) @define.struct
(union_specifier name: (_) @name body: (_)) @define.struct
(enum_specifier name: (_) @name body: (_)) @define.enum @is.transparent
(enumerator name: (_) @name) @define.constant
(type_definition type: [(struct_specifier !name) (union_specifier !name)] . declarator: (type_identifier) @name) @define.struct
(type_definition type: (enum_specifier !name) . declarator: (type_identifier) @name) @define.enum @is.transparent
(type_definition declarator: (_) @name) @define.type
(type_definition type: [(struct_specifier) (union_specifier) (enum_specifier)] @outside) @define.type
(type_definition type: (type_identifier) @aliased declarator: (type_identifier)) @define.type
(declaration type: (_)? @outside declarator: (_) @name) @define.variable
(declaration (storage_class_specifier "static") @is.static) @define.variable
(declaration (storage_class_specifier "extern") @is.prototype) @define.variable
(declaration (type_qualifier ["const" "constexpr"]) @is.constant declarator: (init_declarator)) @define.variable
(field_declaration type: (_) @outside declarator: (_) @name) @define.field

((parameter_declaration) @skip (#eq? @skip "void"))
(parameter_declaration type: (_) @shape declarator: (_)? @pattern) @parameter
[(compound_statement) (for_statement)] @block

(function_declarator declarator: (_) @inner parameters: (_) @parameters) @wrapper
(parenthesized_declarator (_) @inner .) @wrapper
(init_declarator declarator: (_) @inner) @wrapper
(attributed_declarator . (_) @inner) @wrapper
(pointer_declarator declarator: (_) @inner) @pointer
(array_declarator declarator: (_) @inner) @pointer

(call_expression function: (_) @callee arguments: (_) @arguments) @call
(field_expression argument: (_) @of field: (_) @name) @member
(type_identifier) @type
(identifier) @read
