<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="2" failures="1" skipped="1" tests="8" time="0.128"><testcase classname="" name="tests.test_broken" file="tests/test_broken.py" time="0.000"><error message="collection failure">ImportError while importing test module '/ci/shop/tests/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_broken.py:1: in &lt;module&gt;
    import missing_module
E   ModuleNotFoundError: No module named 'missing_module'</error></testcase><testcase classname="tests.sub.test_a.TestK" name="test_p[a.b::c]" file="tests/sub/test_a.py" line="19" time="0.001" /><testcase classname="tests.sub.test_a.TestK" name="test_p[x|y z]" file="tests/sub/test_a.py" line="19" time="0.001" /><testcase classname="tests.sub.test_a" name="test_empty" file="tests/sub/test_a.py" line="24" time="0.001" /><testcase classname="tests.sub.test_a" name="test_flaky" file="tests/sub/test_a.py" line="28" time="0.001" /><testcase classname="tests.sub.test_a" name="test_flaky" file="tests/sub/test_a.py" line="28" time="0.001" /><testcase classname="tests.sub.test_a" name="test_known" file="tests/sub/test_a.py" line="34" time="0.001"><skipped type="pytest.xfail" message="" /></testcase><testcase classname="tests.sub.test_a" name="test_twice" file="tests/sub/test_a.py" line="39" time="0.001"><failure message="assert 4 == 5&#10; +  where 4 = total(2)">tests/sub/test_a.py:41: in test_twice
    assert total(2) == 5
E   assert 4 == 5
E    +  where 4 = total(2)</failure></testcase><testcase classname="tests.sub.test_a" name="test_twice" file="tests/sub/test_a.py" line="39" time="0.000"><error message="failed on teardown with &quot;OSError: cannot close&quot;">tests/sub/test_a.py:16: in leaky
    raise OSError("cannot close")
E   OSError: cannot close</error></testcase></testsuite></testsuites>