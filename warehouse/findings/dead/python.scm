(module [(function_definition name: (_) @name) (class_definition name: (_) @name)] @definition)
(module
  (assignment
    left: (identifier) @name
    right: [(string) (integer) (float) (tuple) (list) (set) (dictionary)]) @definition @constant)
(class_definition body: (block (function_definition name: (_) @name) @definition))
; These decorators register nothing.
(class_definition
  body: (block
    (decorated_definition . (decorator (identifier) @_plain) . (function_definition name: (_) @name))
    @definition)
  (#any-of? @_plain "staticmethod" "classmethod" "property" "cached_property"))
