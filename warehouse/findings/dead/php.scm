; A trait's private methods are for the classes that use it.
(class_declaration
  (declaration_list (method_declaration (visibility_modifier) @_access name: (_) @name) @definition)
  (#eq? @_access "private"))
