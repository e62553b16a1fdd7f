<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="1" errors="1" time="0.362">
  <testsuite name="Outer" errors="0" failures="1" skipped="1" time="0.14" tests="4">
    <testcase classname="Outer in works" name="Outer in works" time="0.002" file="src/cart.test.js">
    </testcase>
    <testcase classname="Outer in breaks" name="Outer in breaks" time="0.004" file="src/cart.test.js">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/ci/shop/src/cart.test.js:4:36)
    at new Promise (&lt;anonymous&gt;)
</failure>
    </testcase>
    <testcase classname=" top" name=" top" time="0.001" file="src/cart.test.js">
    </testcase>
    <testcase classname=" later" name=" later" time="0" file="src/cart.test.js">
      <skipped/>
    </testcase>
  </testsuite>
  <testsuite name="src/broken.test.js" errors="1" failures="0" skipped="0" time="0" tests="0">
    <testcase classname="Test suite failed to run" name="src/broken.test.js" time="0" file="src/broken.test.js">
      <error>  ● Test suite failed to run

    Cannot find module &apos;./missing&apos; from &apos;src/broken.test.js&apos;

    &gt; 1 | require(&quot;./missing&quot;);
        | ^
      2 |

      at Object.require (src/broken.test.js:1:1)
</error>
    </testcase>
    <testcase classname="Test suite failed to run" name="src/broken.test.js" time="0" file="src/broken.test.js">
      <failure>{&quot;code&quot;:&quot;MODULE_NOT_FOUND&quot;,&quot;hint&quot;:&quot;&quot;,&quot;requireStack&quot;:[&quot;/ci/shop/src/broken.test.js&quot;],&quot;siblingWithSimilarExtensionFound&quot;:false,&quot;moduleName&quot;:&quot;./missing&quot;,&quot;_originalMessage&quot;:&quot;Cannot find module &apos;./missing&apos; from &apos;src/broken.test.js&apos;&quot;}</failure>
    </testcase>
  </testsuite>
</testsuites>