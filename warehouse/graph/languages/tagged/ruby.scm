(call !receiver method: (_) @_name arguments: (_ . (string . (string_content) @target .))
  (#eq? @_name "require_relative")) @include @is.relative
(call !receiver method: (_) @_name arguments: (_ (string . (string_content) @target .) .)
  (#any-of? @_name "require" "autoload")) @include
(call !receiver method: (_) @_name arguments: (_ [(constant) (scope_resolution)] @base)
  (#any-of? @_name "include" "prepend")) @mixin

(class name: (_) @name) @define.class @is.open @is.executed
(class superclass: (superclass [(constant) (scope_resolution)] @base)) @define.class
(module name: (_) @name) @define.module @is.open @is.executed
(module body: (_ [(identifier) (call)] @is.self_extending)
  (#match? @is.self_extending "^(module_function|extend self)")) @define.module
(assignment left: (constant) @name right: (call receiver: (constant) @_maker method: (_) @_new)
  (#any-of? @_maker "Struct" "Class" "Data" "Module") (#any-of? @_new "new" "define")) @define.class @is.open @is.executed
(singleton_class value: (self)) @statics
(method name: (_) @name) @define.function
(singleton_method name: (_) @name) @define.function @is.static
(singleton_method object: (identifier) @is.unlisted) @define.function
(alias name: (_) @name alias: (_) @outside) @define.function
(call !receiver method: (_) @_name @outside arguments: (_ (simple_symbol) @name)
  (#any-of? @_name "attr_reader" "attr_accessor")) @define.function
(call !receiver method: (_) @_name @outside arguments: (_ . (simple_symbol) @name)
  (#any-of? @_name "alias_method" "define_method")) @define.function
(call !receiver method: (_) @_name @outside arguments: (_ . (string . (string_content) @name)) block: (_)
  (#any-of? @_name "it" "specify" "test" "scenario")) @define.function @is.titled @is.test @is.unlisted
(assignment left: (constant) @name) @define.constant

(assignment left: [(identifier) (left_assignment_list)] @pattern) @binding
(operator_assignment left: (identifier) @pattern) @binding
[(method_parameters) (block_parameters) (lambda_parameters) (exception_variable)] @binding @pattern
(optional_parameter name: (_) @pattern) @binding
(keyword_parameter name: (_) @pattern) @binding
(for pattern: (_) @pattern) @binding
(in_clause pattern: (_) @pattern) @binding
[(block) (do_block) (lambda)] @block

(call receiver: [(constant) (scope_resolution)] @callee method: (_) @_new (#eq? @_new "new")) @call @is.construction
(call method: (super) @callee) @call @is.again
(assignment left: (call receiver: (_) @inner) @wrapper)
(call receiver: (_) @of method: (_) @name) @call
(call !receiver method: (_) @callee) @call
(call receiver: (_) method: (identifier) @skip)
(super) @call @callee @is.again

(scope_resolution scope: (_)? @of name: (_) @name) @path
(self) @this
((identifier) @this @is.construction (#eq? @this "new"))
(call !receiver method: (identifier) @send @is.explicit)
(identifier) @send
(constant) @read
