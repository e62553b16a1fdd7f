"""C#, Kotlin, PHP and Ruby."""

from tests.support.graphs import Linked


def test_csharp_sees_partial_classes_bases_and_used_namespaces():
    linked = Linked(
        {
            "Base.cs": """
                namespace Shop.Core {
                    public class Base {
                        public Base(int id) {}
                        protected void Log(string a, string b) {}
                    }
                    public static class Tax { public const int Rate = 1; }
                }
                namespace Elsewhere { class Tax { public const int Rate = 2; } }
            """,
            "Cart.cs": """
                using Shop.Core;
                namespace Shop;
                partial class Cart : Base {
                    Cart() : base(Tax.Rate) {}
                    void Log(string a) {}
                }
            """,
            "Cart.More.cs": """
                using Levy = Elsewhere.Tax;
                namespace Shop;
                partial class Cart {
                    void Pay(Cart other) {
                        Log("one");
                        this.Log("two", "two");
                        other.Log("other");
                        var cart = new Cart(); var rate = Levy.Rate;
                    }
                    void Hide(Action<string> Log) { Log("hidden"); }
                }
            """,
        }
    )
    assert linked.targets("Log", on="one") == {"Cart.cs#Shop.Cart.Log"}
    assert linked.targets("Log", on="two") == {"Base.cs#Shop.Core.Base.Log"}
    assert not linked.targets("Log", on="other") | linked.targets("Log", on="hidden")
    assert linked.targets("base") == {"Base.cs#Shop.Core.Base.Base"}
    assert linked.targets("Cart", "implicit") == {"Cart.cs#Shop.Cart.Cart"}
    assert linked.targets("Rate", "read", on="Tax") == {"Base.cs#Shop.Core.Tax.Rate"}
    assert linked.targets("Rate", "read", on="Levy") == {"Base.cs#Elsewhere.Tax.Rate"}
    assert "Base.cs#Shop.Core.Base" in linked.targets("Core", "import")


def test_overloads_that_the_count_cannot_separate_are_only_possible():
    source = "class A { void F(int a) {} void F(string a) {} void G() { F(1); } }"
    linked = Linked({"A.cs": source})
    assert not linked.targets("F")
    assert {edge[6] for edge in linked.edges if edge[2] == "F"} == {"A.F", "A.F~2"}


def test_kotlin_resolves_imports_companions_and_extensions():
    linked = Linked(
        {
            "lib.kt": """
                package lib
                fun greet(name: String, loud: Boolean = false) {}
                fun greet() {}
                private fun secret() {}
                fun String.shout() {}
                open class Base {
                    fun each(size: Int, action: () -> Unit) {}
                    companion object {
                        fun create() = Base()
                    }
                }
                fun Base.twice() {
                    each(2) { }
                }
            """,
            "app.kt": """
                package app
                import lib.greet as hello
                import lib.*
                class Child : Base() {
                    fun run(create: () -> Unit) {
                        hello("you")
                        Base.create()
                        create() // parameter
                        twice()
                        secret()
                        shout()
                    }
                }
            """,
        }
    )
    assert linked.targets("hello") == {"lib.kt#lib.greet"}
    assert linked.targets("create", on="Base.") == {"lib.kt#lib.Base.create"}
    assert linked.targets("each") == {"lib.kt#lib.Base.each"}
    assert linked.targets("twice") == {"lib.kt#lib.Base.twice"}
    assert not linked.targets("create", on="parameter")
    assert not linked.targets("secret") | linked.targets("shout")


def test_php_resolves_aliases_traits_and_parents():
    linked = Linked(
        {
            "lib.php": """
                <?php
                namespace Lib;
                function helper() {}
                trait Logs { function log() {} }
                class Base {
                    const LIMIT = 1;
                    function __construct() {}
                    static function make() {}
                }
            """,
            "app.php": r"""
                <?php
                namespace App;
                require_once __DIR__ . '/lib.php';
                use Lib\{Base as Root, Logs};
                use function Lib\helper;
                class Job extends Root {
                    use Logs;
                    private $log;
                    function run($other) {
                        $this->log(self::LIMIT);
                        $other->log();
                        parent::make(); \Lib\Base::make();
                        helper(new Job());
                        run();
                    }
                }
            """,
        }
    )
    assert linked.targets("/lib.php", "import") == {"lib.php#"}
    assert linked.targets("log", on="this") == {"lib.php#Lib.Logs.log"}
    assert linked.targets("LIMIT", "read") == {"lib.php#Lib.Base.LIMIT"}
    assert linked.targets("make") == {"lib.php#Lib.Base.make"}
    assert linked.targets("helper") == {"lib.php#Lib.helper"}
    assert linked.targets("Job", "implicit") == {"lib.php#Lib.Base.__construct"}
    assert not linked.targets("log", on="other") | linked.targets("run")


def test_ruby_resolves_reopened_classes_mixins_and_super():
    linked = Linked(
        {
            "lib/shop.rb": """
                require_relative "shop/cart"
                module Shop
                  LIMIT = 3
                  module Priced
                    def total; end
                  end
                  class Base
                    def initialize; end
                    def total; end
                    def save; end
                  end
                  class Cart < Base
                    include Priced
                    def self.build; new; end
                  end
                end
            """,
            "lib/shop/cart.rb": """
                require "json"
                module Shop
                  class Cart
                    def save(other)
                      total + LIMIT
                      super
                      other.total
                      Cart.build
                      build # on an instance
                      Cart.save
                    end
                    def shadow(total) = total
                  end
                end
            """,
        }
    )
    assert linked.targets("shop/cart", "import") == {"lib/shop/cart.rb#"}
    assert linked.external("json") == {"json::"}
    assert linked.targets("total", on="LIMIT") == {"lib/shop.rb#Shop.Priced.total"}
    assert linked.targets("LIMIT", "read") == {"lib/shop.rb#Shop.LIMIT"}
    assert linked.targets("super") == {"lib/shop.rb#Shop.Base.save"}
    assert linked.targets("build", on="Cart.") == {"lib/shop.rb#Shop.Cart.build"}
    assert linked.targets("new", "implicit") == {"lib/shop.rb#Shop.Base.initialize"}
    assert not linked.targets("total", on="other") | linked.targets("total", on="shadow")
    assert not linked.targets("build", on="instance") | linked.targets("save")


def test_a_top_level_ruby_method_is_seen_only_where_it_is_required():
    files = {"a.rb": "def helper; end", "b.rb": "require 'a'\nhelper 1", "c.rb": "helper 2"}
    linked = Linked(files)
    assert linked.targets("helper", on="1") == {"a.rb#helper"}
    assert not linked.targets("helper", on="2")
