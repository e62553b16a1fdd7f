import pytest

from tests.support.graphs import Linked

PETS = """
class Cat { kind = 'cat' as const; purr() {}; speak() {} }
class Dog { kind = 'dog' as const; speak() {} }
"""
CAT = {"a.ts#Cat.speak"}


def speakers(code, path="a.ts"):
    pets = PETS if path == "a.ts" else PETS.replace(" as const", "")
    return Linked({path: pets + code}).targets("speak")


@pytest.mark.parametrize(
    "code",
    [
        "function f(x: Cat) { x.speak() }",
        "function f(x?: Cat | null) { x?.speak(); x!.speak() }",
        "function f(x = new Cat()) { x.speak() }",
        "function f(...xs: Cat[]) { xs[0].speak() }",
        "function f(this: Cat) { this.speak() }",
        "let x; function set() { x = new Cat() } function f() { x.speak() }",
        "function f(x: unknown) { (x as Cat).speak(); (<Cat>x).speak() }",
        "const x: Cat | Dog = new Cat(); x.speak()",
        "function make(): Cat { return null! } make().speak()",
        "const make = () => new Cat(); make().speak()",
        "function f(x: { [K in 'a' | 'b']: Cat }) { x.a.speak() }",
        "interface A<in T, out U = Dog> { x: U } function f(a: A<Dog, Cat>) { a.x.speak() }",
        "function f() { using x = new Cat(); x.speak() }",
        "async function f() { await using x = new Cat(); x.speak() }",
        "function is(x): x is Cat {} function f(x) { if (is(x) || x instanceof Cat) x.speak() }",
        "function all<T>(f: (x: T) => void): T[] {} const xs: Cat[] = all((x) => x.speak())",
        "const make: () => Cat = () => anything; make().speak()",
        "async function make() { return new Cat() } async function f() { (await make()).speak() }",
        "function* all() { yield new Cat() } for (const x of all()) x.speak()",
        "async function f(xs: AsyncIterable<Cat>) { for await (const x of xs) x.speak() }",
        "class A { x = new Cat(); f() { this.x.speak() } }",
        "class A { #x: Cat; f = () => this.#x.speak() }",
        "class A { constructor(private x: Cat) {} f() { this.x.speak() } }",
        "class A { get x(): Cat { return null! } set x(v) {} } new A().x.speak()",
        "class A { static x = new Cat(); x = new Dog(); static f() { this.x.speak() } }",
        "class A { m(): this { return this } } class B extends A { x: Cat } new B().m().x.speak()",
        "const key = Symbol(); class A { [key]: Cat; f() { this[key].speak() } }",
        "interface A { x: Cat } interface A { y: Dog } function f(a: A) { a.x.speak() }",
        "interface A { x: Cat } type B = Partial<A>; function f({ x: y }: B) { y.speak() }",
        "type A = { y: Dog } & { x: Cat }; function f(a: A) { a.x.speak() }",
        "interface A { x: Cat } function f(x: A['x']) { x.speak() }",
        "const make = () => new Cat(); function f(x: ReturnType<typeof make>) { x.speak() }",
        "function f(make: new () => Cat) { new make().speak() }",
        "interface Make { (): Cat } function f(make: Make) { make().speak() }",
        "function f([, x]: [Dog, Cat]) { x.speak() }",
        "const both = () => [new Dog(), new Cat()]; const [, x] = both(); x.speak()",
        "async function f(a: Promise<Dog>, b: Promise<Cat>) "
        "{ const [, x] = await Promise.all([a, b]); x.speak() }",
        "const a = { b: { x: new Cat() } }; const c = { ...a }; c.b.x.speak()",
        "namespace N { export type T = Cat } function f(x: N.T) { x.speak() }",
    ],
)
def test_a_receiver_gets_its_type(code):
    assert speakers(code) == CAT


@pytest.mark.parametrize(
    "code",
    [
        "function f(xs: Cat[]) { xs.filter(Boolean).forEach((x) => x.speak()) }",
        "function f(xs: Dog[]) { xs.map(() => new Cat()).pop().speak() }",
        "function f(xs: Set<Cat>) { [...xs].some((x) => x.speak()) }",
        "const xs = new Map<Dog, Cat>(); xs.get(k).speak(); for (const [, x] of xs) x.speak()",
        "function f(xs: Record<string, Cat>) { xs[k].speak(); xs.tom.speak() }",
        "function f(xs: { [name: string]: Cat }) { Object.values(xs).map((x) => x.speak()) }",
        "function f(p: Promise<Dog>) { p.then(async () => new Cat()).then((x) => x.speak()) }",
        "function same<T>(x: T): T { return x } same(new Cat()).speak()",
        "function get<T>(): T { return null! } get<Cat>().speak()",
        "function make<T>(type: new () => T): T { return new type() } make(Cat).speak()",
        "function f<T extends Cat>(x: T) { x.speak() }",
        "class Box<T> { constructor(public held: T) {} } new Box(new Cat()).held.speak()",
        "class Box<T> { held: T } class B extends Box<Cat> { f() { this.held.speak() } }",
        "function box<T>(held: T) { return { held } } box(new Cat()).held.speak()",
        "type Visit<T> = (x: T) => void; const f: Visit<Cat> = (x) => x.speak()",
        "function f(): (x: Cat) => void { return (x) => x.speak() }",
        "function on(h: { seen(x: Cat): void }) {} on({ seen(x) { x.speak() } })",
        "function on(h: (this: Cat) => void) {} on(function () { this.speak() })",
        "function get(k: 'dog'): Dog; function get(k: 'cat'): Cat; function get(k) {}\n"
        "get('cat').speak()",
    ],
)
def test_types_flow_through_generics_and_callbacks(code):
    assert speakers(code) == CAT


@pytest.mark.parametrize(
    "body",
    [
        "if (x instanceof Cat) x.speak()",
        "if (x instanceof Dog) {} else { x.speak() }",
        "if (!(x instanceof Cat)) return; x.speak()",
        "x instanceof Cat && x.speak()",
        "return x instanceof Dog ? 0 : x.speak()",
        "if (box.x instanceof Cat) box.x.speak()",
        "if (x.kind === 'cat') x.speak()",
        "switch (x.kind) { case 'dog': break; case 'cat': x.speak() }",
        "if ('purr' in x) x.speak()",
        "if (isCat(x)) x.speak()",
    ],
)
def test_a_test_narrows_a_union(body):
    guard = "function isCat(x: unknown): x is Cat { return true }\n"
    assert (
        speakers(guard + f"function f(x: Cat | Dog, box: {{ x: Cat | Dog }}) {{ {body} }}") == CAT
    )


@pytest.mark.parametrize(
    "body",
    [
        "x.speak()",
        "if (x instanceof Cat) {} x.speak()",
        "if (x instanceof Cat) { x = y; x.speak() }",
    ],
)
def test_a_union_that_is_not_narrowed_reaches_each_member(body):
    assert speakers(f"function f(x: Cat | Dog) {{ {body} }}") == CAT | {"a.ts#Dog.speak"}


@pytest.mark.parametrize(
    "code",
    [
        "/** @param {Cat} x */\nfunction f(x) { x.speak() }",
        "/**\n * @param {Array<Cat>} [xs]\n */\nconst f = (xs) => xs.map((x) => x.speak())",
        "/** @returns {Promise<?Cat>} */\nfunction f() {}\nf().then((x) => x.speak())",
        "/** @typedef {import('./a').Cat} Pet */\n/** @type {Pet[]} */\nconst xs = load()\n"
        "xs[0].speak()\nexport { Cat }",
        "class A { f() { this.x.speak() } constructor() { this.x = new Cat() } }",
        "const k = Symbol(); class A { constructor() { this[k] = new Cat() }"
        " f() { this[k].speak() } }",
    ],
)
def test_javascript_is_typed_by_comments_and_assignments(code):
    assert speakers(code, "a.js") == {"a.js#Cat.speak"}


@pytest.mark.parametrize(
    "code",
    [
        "function f(x) { x.speak() }",
        "function f(x: any) { x.speak() }",
        "(new Cat() as any).speak()",
        "function f<Cat>(x: Cat) { x.speak() }",
        "const x = new Cat(); function f(x) { x.speak() }",
        "const x = new Cat(); try {} catch (x) { x.speak() }",
        "class A extends Cat { f() { return function () { this.speak() } } }",
        "Cat.speak()",
    ],
)
def test_an_unknown_receiver_gives_only_possible_edges(code):
    graph = Linked({"a.ts": PETS + code})
    assert graph.targets("speak") == set()
    assert graph.is_open("speak")


def test_a_library_method_is_not_ours():
    graph = Linked({"a.ts": "class A { get() {} push() {} }\nnew Map().get(1); [].push(1)"})
    assert graph.targets("get") == graph.targets("push") == set()
    assert not graph.is_open("get") and not graph.is_open("push")


def test_inheritance_picks_the_nearest_method_and_records_overrides():
    graph = Linked(
        {
            "a.ts": """
                interface Job { run(): void }
                abstract class Base { constructor() {} run() {} static make() {} }
                class Child extends Base implements Job {
                  constructor() { super() }
                  run() { super.run() }
                }
                new Child().run(); Child.make()
                function f(job: Job) { job.run() }"""
        }
    )
    assert graph.targets("run", on="super") == {"a.ts#Base.run"}
    assert graph.targets("super") == {"a.ts#Base.constructor"}
    assert graph.targets("run", on="new") == {"a.ts#Child.run"}
    assert graph.targets("make") == {"a.ts#Base.make"}
    assert graph.targets("run", on="job") == {"a.ts#Job.run"}
    assert graph.is_open("run", on="job")
    assert graph.overrides >= {("a.ts#Child.run", f"a.ts#{x}.run") for x in ("Base", "Job")}


def test_prototypes_make_classes():
    graph = Linked(
        {
            "a.js": """
                function Base() { this.log = new Log() }
                Base.prototype.start = function () { this.log.write() }
                function Log() {}
                Log.prototype = { write() {} }
                function Child() { Base.call(this) }
                Child.prototype = Object.create(Base.prototype)
                Child.make = function () { return new Child() }
                function Other() {}
                require('util').inherits(Other, Base)
                Child.make().start()
                new Other().start()"""
        }
    )
    assert graph.targets("write") == {"a.js#Log.write"}
    assert graph.targets("Base") == {"a.js#Base"}
    for receiver in ("Child", "Other"):
        assert graph.targets("start", on=receiver) == {"a.js#Base.start"}
