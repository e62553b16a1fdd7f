; The members of a trait and of its implementations are as public as the trait.
(source_file (function_item name: (_) @name) @definition)
(mod_item (declaration_list (function_item name: (_) @name) @definition))
(impl_item !trait (declaration_list (function_item name: (_) @name) @definition))
