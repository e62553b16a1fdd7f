(method_declaration (visibility_modifier) @_access name: (_) @name (#eq? @_access "private")) @definition
