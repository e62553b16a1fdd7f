<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="2" errors="0" time="0.00998473">
    <testsuite name="src/broken.test.js" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="src/broken.test.js" name="src/broken.test.js" time="0">
            <failure message="Cannot find module &apos;./missing&apos;
Require stack:
- /ci/shop/src/broken.test.js" type="Error">
Error: Cannot find module &apos;./missing&apos;
Require stack:
- /ci/shop/src/broken.test.js
 ❯ src/broken.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;MODULE_NOT_FOUND&apos;, requireStack: [ &apos;/ci/shop/src/broken.test.js&apos; ] }
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="src/cart.test.js" tests="4" failures="1" errors="0" skipped="1" time="0.00998473">
        <testcase classname="src/cart.test.js" name="Outer &gt; in &gt; works" time="0.001725437">
        </testcase>
        <testcase classname="src/cart.test.js" name="Outer &gt; in &gt; breaks" time="0.00641844">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ src/cart.test.js:4:36
            </failure>
        </testcase>
        <testcase classname="src/cart.test.js" name="top" time="0.000156864">
        </testcase>
        <testcase classname="src/cart.test.js" name="later" time="0">
            <skipped/>
        </testcase>
    </testsuite>
</testsuites>
