(method_definition (accessibility_modifier "private") name: (property_identifier) @name) @definition
