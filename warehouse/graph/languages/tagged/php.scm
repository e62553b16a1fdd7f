(namespace_definition name: (_)? @name body: (_)? @body) @namespace
(namespace_use_declaration (namespace_name) @target body: (_)) @import_group
(namespace_use_clause . [(name) (qualified_name)] @target alias: (_)? @alias) @import
(_
  ["require" "require_once" "include" "include_once"]
  [(string . (string_content) @target .)
   (encapsed_string . (string_content) @target .)
   (parenthesized_expression (_ . (string_content) @target .))]) @include @is.relative
(_
  ["require" "require_once" "include" "include_once"]
  [(binary_expression left: (name) @_folder right: (_ . (string_content) @target .))
   (parenthesized_expression
     (binary_expression left: (name) @_folder right: (_ . (string_content) @target .)))]
  (#eq? @_folder "__DIR__")) @include @is.relative

(class_declaration name: (_) @name) @define.class
(class_declaration [(base_clause (_) @base) (class_interface_clause (_) @base)]) @define.class
(anonymous_class) @define.class
(anonymous_class [(base_clause (_) @base) (class_interface_clause (_) @base)]) @define.class
(interface_declaration name: (_) @name) @define.interface
(interface_declaration (base_clause (_) @base)) @define.interface
(trait_declaration name: (_) @name) @define.trait
(enum_declaration name: (_) @name) @define.enum
(enum_declaration (class_interface_clause (_) @base)) @define.enum
(use_declaration [(name) (qualified_name)] @base) @mixin
(function_definition name: (_) @name) @define.function
(method_declaration name: (_) @name) @define.function
(method_declaration attributes: (_ (attribute_group (attribute . (_) @label)))) @define.function
(const_declaration (const_element . (name) @name)) @define.constant
(enum_case name: (_) @name) @define.constant
(property_declaration (property_element name: (_) @name)) @define.field

(function_call_expression function: (_) @callee) @call
(object_creation_expression . [(name) (qualified_name)] @callee) @call @is.construction
(member_call_expression object: (_) @of name: (name) @name) @call
(nullsafe_member_call_expression object: (_) @of name: (name) @name) @call
(scoped_call_expression scope: (_) @of name: (name) @name) @call

(member_access_expression object: (_) @of name: (name) @name) @member
(nullsafe_member_access_expression object: (_) @of name: (name) @name) @member
(class_constant_access_expression . (_) @inner (name) @_class (#eq? @_class "class")) @wrapper
(class_constant_access_expression . (_) @of (name) @name .) @path
((variable_name) @this (#eq? @this "$this"))
([(relative_scope) (name)] @super (#eq? @super "parent"))
([(relative_scope) (name)] @this_type (#any-of? @this_type "self" "static"))
[(variable_name) (relative_name)] @skip
(argument name: (_) @skip)
(qualified_name) @dotted
(named_type (name) @type)
(scoped_call_expression scope: (name) @type)
(name) @read
