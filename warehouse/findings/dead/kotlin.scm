(function_declaration (modifiers (visibility_modifier "private")) (simple_identifier) @name) @definition
