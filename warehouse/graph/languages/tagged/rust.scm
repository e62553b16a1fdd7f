(use_declaration argument: [(identifier) (scoped_identifier)] @target) @import
(use_list [(identifier) (scoped_identifier)] @target @import)
(use_list (self) @import)
(use_as_clause path: (_) @target alias: (_) @alias) @import
(use_wildcard (_)? @target) @import @is.wildcard
(scoped_use_list path: (_) @target) @import_group
(extern_crate_declaration name: (_) @target alias: (_) @alias) @import
(extern_crate_declaration !alias) @skip
(mod_item name: (_) @name !body) @submodule
((attribute_item (attribute (identifier) @_key value: (string_literal (string_content) @target)))
  . (mod_item name: (_) @name !body) @submodule (#eq? @_key "path"))

(attribute_item (attribute . [(identifier) (scoped_identifier)] @label)) @annotation
[(inner_attribute_item) (lifetime) (label) (visibility_modifier)] @skip

(mod_item name: (_) @name body: (_)) @define.module @is.namespace
(struct_item name: (_) @name) @define.struct @is.extensible
(union_item name: (_) @name) @define.struct @is.extensible
(enum_item name: (_) @name) @define.enum @is.extensible
(trait_item name: (_) @name) @define.trait
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @base)) @define.trait
(impl_item type: (_) @receiver) @extension
(impl_item trait: (_) @base) @extension
(impl_item type_parameters: (_) @outside) @extension
(function_item name: (_) @name) @define.function
(function_signature_item name: (_) @name) @define.function
(macro_definition name: (_) @name) @define.function @is.macro
(macro_rule) @skip
(type_item name: (_) @name type: (_) @aliased) @define.type
(associated_type name: (_) @name) @define.type
(const_item name: (_) @name) @define.constant
(static_item name: (_) @name) @define.constant
(enum_variant name: (_) @name) @define.constant
(field_declaration name: (_) @name) @define.field

(type_parameter name: (_) @type_parameter)
(parameter pattern: (_) @pattern) @parameter
(let_declaration pattern: (_) @pattern value: (_)? @value) @binding
(let_condition pattern: (_) @pattern value: (_) @value) @binding
(match_pattern . (_) @pattern) @binding
(closure_parameters) @binding @pattern
(for_expression pattern: (_) @pattern value: (_) @value) @block
[(block) (match_arm) (closure_expression) (if_expression) (while_expression)] @block

(call_expression function: (_) @callee) @call
(struct_expression name: (_) @callee) @call
(macro_invocation macro: (_) @callee) @call @is.macro
(macro_invocation macro: (_) @_name (token_tree) @skip (#match? @_name "(quote|quote_spanned|stringify|cfg)$"))
(macro_invocation (token_tree) @expansion)

(generic_function function: (_) @inner) @wrapper
(generic_type type: (_) @inner) @wrapper
(generic_type_with_turbofish type: (_) @inner) @wrapper
(reference_type type: (_) @inner) @wrapper
(dynamic_type trait: (_) @inner) @wrapper
(field_expression value: (_) @of field: (field_identifier) @name) @member
(scoped_identifier path: (_)? @of name: (_) @name) @path
(scoped_type_identifier path: (_)? @of name: (_) @name) @path
([(identifier) (type_identifier)] @this_type (#eq? @this_type "Self"))
(scoped_identifier path: (self) @type)
(scoped_type_identifier path: (self) @type)
(self) @this
[(type_identifier) (crate) (super)] @type
[(identifier) (shorthand_field_identifier)] @read
