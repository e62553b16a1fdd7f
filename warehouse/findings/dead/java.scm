(method_declaration (modifiers "private") name: (_) @name body: (_)) @definition
(class_declaration (modifiers "private") name: (_) @name) @definition
