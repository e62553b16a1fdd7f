# ruff: noqa: E501
import pytest

from tests.warehouse.verify.normal.pairs import cases, is_proved

PYTHON = r"""
= def f(a):«¶ "Doc."  # why¦»¶ return g(«'x', (a),¦"x", a»)
! def f(a):¶ return g(«'x '¦'x'»)
! def f(a):¶ return «r¦»'\n'
! def f(a):¶ return a[1«,¦»]
! def f(a):¶ (b«,¦») = a¶ g(b)
! def f(a):¶ «f'{g()}'¦pass»
= def f(a«: int¦», b«: str ¦»= 1)« -> int¦»:¶ x«: int¦» = g()¶ h(x)
! @route¶def f(a: «int¦str»): pass
! def f(a: «Depends(g)¦Depends(h)»): pass
! def f(a):¶ "«x¦y»"¶ return f.__doc__
! def f(a=«1¦2»): return a
! «async ¦»def f(a): return a
! «@cache¶¦»def f(a): return a
= def f(a, b, c): return «(a * b)¦a * b» + c
! def f(a, b, c): return «(a + b)¦a + b» * c
! def f(a, b, c): return a & «(b ^ c)¦b ^ c»
! def f(a, b, c): return «(a < b)¦a < b» < c
! async def f(a, b): return await «(a ** b)¦a ** b»
= async def f(a):¶ async with a as «x¦y»:¶  yield [«i¦j» for «i¦j» in «x¦y»]
! def f(«a¦b»): return «a¦b»
= def f(«a¦b», /, *«c¦d»): return «a¦b», «c¦d»
! def f():¶ «x¦g» = 1¶ return g(«x¦g»)
! def f(): return [«x¦y» for «x¦y» in «x¦y»]
! def f():¶ g([«x¦y» for «x¦y» in z])¶ return «x¦y»
! def f():¶ global «x¦y»¶ «x¦y» = 1
= def f():¶ «x¦y» = 1¶ def g():¶  nonlocal «x¦y»¶  «x¦y» += 1¶ g()¶ return «x¦y»
! def f():¶ x = 1¶ def g():¶  nonlocal x¶  «x¦y» = 2¶ g()¶ return x
! def f():¶ def g(«x¦y»=«x¦y», /): return «x¦y»¶ return g()
! def f():¶ def «g¦h»(): pass¶ return «g¦h»
= def f():¶ def «g¦h»(): pass¶ return «g¦h»()
! def f():¶ «x¦y» = 1¶ return g(«x¦y»=«x¦y»)
! def f():¶ «x¦y» = 1¶ return «x¦y».«x¦y»
= def f():¶ «x¦y» = 1¶ return f«'¦"»{«x¦y»!r:>{«x¦y»}} x«'¦"»
! def f():¶ «x¦y» = 1¶ return f'{«x¦y»=}'
! def f(a): return f'{a:«>¦<»{a}}'
! def f(a): return f'{a}« ¦»{a}'
! def f():¶ «x¦y» = 1¶ return locals()
! def f():¶ «x¦y» = 1¶ return eval('x')
! def f():¶ class A:¶  «x¦y» = 1¶ return A
! def f():¶ import «os¦re»¶ return «os¦re»
! def f(a):¶ «x¦y» = 1¶ match a:¶  case A(«x¦y»=1): return 1
= def f(a):¶ if a:¶  return 1¶ «else:¶  g()¦g()»
! def f(a):¶ if a:¶  h()¶ «else:¶  g()¦g()»
= def f(a):¶ «if not a:¶  return¶ g()¦if a:¶  g()»
= def f(a):¶ «if a is None:¶  return 1¶ return 2¦return 2 if a is not None else 1»
! def f(a):¶ return «1 if a == 0 else 2¦2 if a != 0 else 1»
= def f(a):¶ if a:¶  g()¶ «elif b:¶  h()¦else:¶  if b:¶   h()»
! def f(a):¶ for x in a:¶  g()«¶  return¦»
= def f(a):¶ for x in a:¶  «if x:¶   continue¶  g()¦if not x:¶   g()»
= def f(a):¶ «x = g()¶ return x¦return g()»
! def f(a):¶ try:¶  «x = g()¶  return x¦return g()»¶ finally:¶  h(x)
! def f(a):¶ global x¶ «x = g()¶ return x¦return g()»
! def f(a):¶ «x += g()¶ return x¦return g()»
= def «_g¦_h»(): return 1¶def f(): return «_g¦_h»()
! def «_g¦_h»(): return «1¦2»¶def f(): return «_g¦_h»()
! def «_g¦_h»(): return 1¶def f(): return «_g¦_h»
! def «_g¦_h»(): return 1¶def f(a): return a.«_g¦_h»()
! class A(B):¶ def «_g¦_h»(self): return 1¶ def f(self): return self.run()
= class A:¶ def «_g¦_h»(self): return 1¶ def f(self): return self.«_g¦_h»()
= def f(a): return «'{' f"{a}" 'x'¦f'{{{a}x'»
! def f(a): return «'{a}' f'{a}'¦f'{a}{a}'»
! def f(a): return «r¦»f'\n{a}'
"""

JAVASCRIPT = r"""
= function f(«a¦b») { /* why */ return g(«'x', (a),¦"x", b»)«;¦» }
! function f(a) { return [a,«,¦»] }
! function f(a) { return «(a?.b)¦a?.b».c }
! function f(a) { return «(0, a.b)¦a.b»() }
! function f(a) { «'use strict'¦('use strict')»; return this }
! function f(a) { «{'use strict'}¦'use strict'»; return this }
! function f(a) { return «/*¶*/¦» a }
! function f(a) { return `${a}« ¦»${a}` }
= function f(«a¦b») { return {«a¦a: b»} }
! function f(«a¦b») { return {«a¦b»} }
! function f({«a¦b»}) { return «a¦b» }
= function f({«a¦a: b» = 1}) { return «a¦b» }
! function f(__proto__) { return {__proto__«¦: __proto__»} }
= function f() { for (let «i¦j» of a) g(«i¦j»); for (let i of a) g(i) }
! function f() { { let «x¦y» = 1 } return «x¦y» }
= function f() { { var «x¦y» = 1 } return «x¦y» }
! function f(a = «x¦y») { var «x¦y» = 1; return a }
! function f(a) { var «a¦b»; return «a¦b» }
! function f() { try { g() } catch (e) { var «e¦x» = 1 } return «e¦x» }
! function f() { const «g¦h» = () => 1; return «g¦h».name }
= function f() { const «g¦h» = «x => x¦(y) => { return y }»; return «g¦h»(1) }
! function f() { «const g = () => 1; return g¦return () => 1» }
! function f(«a¦b») { return eval('a') }
! function f(«a¦b») { with (o) { return «a¦b» } }
! function f(«A¦a») { return <«A¦a» /> }
! function f() { return <b>x« ¦»</b> }
= function f() { «var¦const» x = g(); h(x) }
! function f() { «let¦const» x = g(); x++ }
! function f() { «let¦const» x = g(); [x] = h() }
! function f() { «let¦const» x = g(); ({x} = h()) }
! function f() { g(x); «var¦let» x = 1 }
! function f() { h(); «var¦let» x = 1; function h() { g(x) } }
= function f() { for («var¦let» i = 0; i < 3; i++) g(i) }
! function f() { for («var¦let» i = 0; i < 3; i++) g(() => i) }
! function f() { for («var¦let» k in o) g(() => k) }
! function f() { while (g()) { «var¦let» x; h(x); x = 1 } }
= function f(a) { «if (a !== 1) g(); else h()¦if (a === 1) { h() } else { g() }» }
! function f(a) { «if (a < 1) g(); else h()¦if (a >= 1) h(); else g()» }
= function f(a) { if (a) { return 1 } «else { const x = g(); return x }¦return g()» }
! function f(a) { h(() => x); if (a) { return } «else { let x = 1 }¦let x = 1» }
! function f(a) { h(); if (a) { return } «else { function h() {} }¦function h() {}» }
! function f(a) { «{ using x = g() }¦using x = g();» h() }
= class A { «#g¦#h»() { return 1 } f() { return this.«#g¦#h»() } }
= function f(a) { g(«(a < 1) ? (-a) * 2 : (a + 1)¦a < 1 ? -a * 2 : a + 1») }
! function f(a) { g(«(a ? b : c)¦a ? b : c» ? d : e) }
"""

TYPESCRIPT = r"""
= function f«<T>¦»(a«?: T¦», b«: number¦» = 1)«: T¦» { const x«: T¦» = g«<T>¦»(a«!¦»); h(«(x as any)¦x».y) }
! function f(a) { return «a?.b!¦(a?.b)».c }
! class A { @d f(a: «string¦number») {} }
! class A { constructor(private «a¦b») {} f() { return new A(1) } }
= interface I { a: «string¦number» }¶function f(a: I) { return a }
! enum E { A«¦ = 1» }¶function f() { return E.A }
! function f(a, b, c) { return a || «(b + c)¦b + c»! * a }
! function f(a, b, c) { return «a + b!¦(a + b)» * c }
"""

GO = r"""
= package p¶func f(«a¦b» int) (r int) { «x¦y» := («a¦b»); defer func() { r = «x¦y» }(); return }
! package p¶func f() int { «x¦y» := «x¦y» + 1; g(«x¦y»); return 1 }
! package p¶func f() { x := 1; { x «:=¦=» 2; g(x) }; g(x) }
! package p¶func f() { x := 1; g(func() { h(x) }); «{ x, y := k(); h(x, y) }¦x, y := k(); h(x, y)» }
! package p¶func f(«a¦b» int) T { return T{«a¦b»: 1} }
! package p¶func f(«a¦b» int) int { return t.«a¦b» }
! package p¶func f() { if «x¦y» := g(); «x¦y» { h() }; k(«x¦y») }
! package p¶func f() { switch { case a: «x¦y» := 1; g(«x¦y»); default: g(«x¦y») } }
! package p¶func f(«a¦b» «a¦b») {}
! package p¶func f() { var g func(«a¦b» int); h(g, «a¦b») }
= package p¶func f() int { «if err != nil { return 1 } else { return 2 }¦if err == nil { return 2 }; return 1» }
= package p¶func f() int { «x := g(); return x¦return g()» }
! package p¶func f() any { «var x int64 = 1; return x¦return 1» }
! package p¶«//go:nosplit¶¦»func f() {}
= package p¶func (t T) «g¦h»() {}¶func (t T) f() { t.«g¦h»() }
"""

JAVA = r"""
= class «A¦B» { «A¦B»() {} int f(int «a¦b») { for (int «i¦j» : c) «g(i);¦{ g(j); }» return («a¦b») + new «A¦B»().x; } }
! class A { int a, b; void f(int «a¦b») { this.«a¦b» = «a¦b»; } }
! class A { int x, y; int f() { { int «x¦y» = 1; } return «x¦y»; } }
! class A { int x, y; void f() { g(«x¦y»); int «x¦y» = 1; } }
! class A { void f() { for (int «x¦y» : «x¦y») g(); } }
! class A { void f() { try (R «x¦y» = g()) {} finally { h(«x¦y»); } } }
! class A { void f(int «x¦y») { new B() { int g() { return «x¦y»; } }; } }
! class A { void f(int «X¦Y») { switch (e) { case «X¦Y»: g(); } } }
! class A { void f(int «g¦h») { «g¦h»(); k(A::«g¦h»); } }
= class A { long f() { «long x = g(); return x;¦return g();» } }
! class A { double f() { «float x = g(); return x;¦return g();» } }
! class A { Object f() { return «c ? 1 : 2.0;¦c ? 1.0 : 2;» } }
= class A { int f() { «if (!c) return 1; else { return 2; }¦if (c) return 2; return 1;» } }
! class A { «synchronized ¦»void f() {} }
! class A { boolean f() { «final ¦»String a = "a"; return a + "b" == "ab"; } }
= class A { private int «g¦h»() { return 1; } int f() { return «g¦h»(); } }
! class A { public int «g¦h»() { return 1; } int f() { return «g¦h»(); } }
"""

C = r"""
= int f(int «a¦b») { int «x¦y» = («a¦b»); «if (!x) return 1; else return 2;¦if (y) { return 2; } return 1;» }
! int f(void) { extern int «x¦y»; return «x¦y»; }
! int f(void) { int «g¦h»(void); return «g¦h»(); }
! int f(void) { int (*p)(int «x¦y»); return «x¦y»; }
! #define M (x + 1)¶int f(int «x¦y») { return M; }
! #define M 1 + 1¶int f(void) { return «(M)¦M» * 2; }
! #define SQ(v) v * v¶int f(int a) { return SQ(«(a + 1)¦a + 1»); }
! #define M g(); h()¶void f(int a) { if (a) «M;¦{ M; }» }
! #define S(v) #v¶char *f(int a) { return S(a« ¦»+1); }
! int f(int «x¦y») { return FIELD(s, «x¦y»); }
! «¶¦»int f(void) { return __LINE__; }
= long f(void) { «long x = g(); return x;¦return g();» }
! long f(void) { «char x = g(); return x;¦return g();» }
! int f(void) { «static int x = 1; return x;¦return 1;» }
! void f(void) { int *p; «int x = 1; p = &x;¦{ int x = 1; p = &x; }» g(p); }
= static int «g¦h»(void) { return 1; }¶int f(void) { return «g¦h»(); }
! static const char *«g¦h»(void) { return __func__; }¶const char *f(void) { return «g¦h»(); }
! void f(int a, int b) { «if (!(a) & b) g(); else h();¦if ((a) & b) h(); else g();» }
! int f(int x, int y) { return «(x * (a) - b)¦x * (a) - b» * y; }
! int f(void *p) { return «((T)(p))¦(T)(p)»->x; }
! void f(void) { each(x) { g(); «return;¦» } h(); }
"""

CPP = r"""
= int f(T «a¦b») { for (auto &«x¦y» : «a¦b») g(«x¦y»); if (c) return 1; «else return 2;¦return 2;» }
! void f() { «{ Lock l; }¦Lock l;» g(); }
! void f() { if (c) return; «else { Lock l; }¦Lock l;» g(); }
! void f(T a) { «if (!a) g(); else h();¦if (a) h(); else g();» }
= void f(bool a) { «if (!a) g(); else h();¦if (a) h(); else g();» }
! void f(T a) { «if (a != b) g(); else h();¦if (a == b) h(); else g();» }
! T f() { «T x = g(); return x;¦return g();» }
! decltype(auto) f(int a) { return «(a)¦a»; }
! void f(T a) { «(g)¦g»(a); }
! void f(int «x¦y») { g(N::«x¦y»); }
! void f(int «x¦y», int «y¦x») { T t(x); }
! void f(int a) { g([«&¦»a] { return a; }); }
"""

RUST = r"""
= fn f(«a¦b»: i32) -> i32 { let «a¦c» = «a¦b» + 1; match g(«a¦c») { Some(«x¦y») => «x¦y», None => 0«,¦» } }
! fn f() { let «x¦y» = «x¦y»(); g(«x¦y»); }
! fn f(a: T) { match a { «A¦B» => g(), _ => h() } }
! const a: i32 = 1;¶fn f(v: i32) { match v { «a¦b» => g(), _ => h() } }
! fn f() { let «_x¦_» = lock(); g(); }
! fn f() { if let Some(«x¦y») = g() {} else { h(«x¦y»); } }
= fn f(«a¦b»: i32) -> S { S { «a¦a: b» } }
! fn f(«a¦b»: i32) -> S { S { «a¦b» } }
! fn f(S { «a¦b», .. }: S) -> i32 { «a¦b» }
= fn f(«a¦b»: i32) { println!("a {«a¦b»:?} {}", «a¦b».a); }
! fn f(«a¦b»: i32) { println!("{{«a¦b»}}"); }
! fn f(«a¦b»: i32, «b¦a»: i32) { println!("{a}"); }
! fn f(«a¦b»: i32) { println!("{}", "{«a¦b»}"); }
! fn f(«a¦b»: i32) { println!("{}", stringify!(«a¦b»)); }
! fn f(«a¦b»: i32) { m!(«a¦b»); }
! fn f() { m!(«(a)¦a»); }
! fn f(s: S) { «(s.g)¦s.g»(); }
= fn f(a: i32) -> i32 { «if a > 0 { return 1; } g(); 2¦if a > 0 { 1 } else { g(); 2 }» }
= fn f() -> i32 { «let x = g(); x¦return g();» }
! fn f() -> usize { let l = lock(); «g().len()¦return g().len();» }
! fn f() { if c { return; } «else { let l = lock(); }¦let l = lock();» g(); }
! fn f(a: T) { «if !a { g(); } else { h(); }¦if a { h(); } else { g(); }» }
= fn f(a: bool) { «if !a { g(); } else { h(); }¦if a { h(); } else { g(); }» }
! «#[cfg(test)] ¦»fn f() {}
= fn «g¦h»() {}¶fn f() { «g¦h»(); }
! fn f(«default¦b»: i32, «b¦default»: i32) { println!("{}", default); }
! fn f(«w¦v»: usize, «v¦w»: usize) { println!("{:w$}", 1); }
"""

CASES = cases(py=PYTHON, js=JAVASCRIPT, ts=TYPESCRIPT, go=GO, java=JAVA, c=C, cpp=CPP, rs=RUST)


@pytest.mark.parametrize(("suffix", "is_same", "text"), CASES)
def test_tidying_is_proved_and_its_traps_are_not(suffix, is_same, text):
    assert is_proved(suffix, text) == is_same
