from warehouse.graph.languages.tagged.lowering import TaggedLowering
from warehouse.graph.linking.rules import Rules


class TaggedRules(Rules):
    lowering = TaggedLowering


RULES = TaggedRules()
