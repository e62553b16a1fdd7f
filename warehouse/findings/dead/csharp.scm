(method_declaration (modifier) @_access name: (_) @name body: (_) (#eq? @_access "private")) @definition
