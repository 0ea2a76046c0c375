<?xml version='1.0' encoding='UTF-8' standalone='no'?>
<doxygen xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="compound.xsd" version="1.9.4" xml:lang="en-US">
  <compounddef id="classprobe_1_1CycleCounter" kind="class" language="C++" prot="public" final="yes">
    <compoundname>probe::CycleCounter</compoundname>
    <basecompoundref refid="classprobe_1_1Instrument" prot="public" virt="non-virtual">probe::Instrument</basecompoundref>
    <includes refid="instruments_8h" local="no">instruments.h</includes>
    <innerclass refid="structprobe_1_1CycleCounter_1_1Overflow" prot="public">probe::CycleCounter::Overflow</innerclass>
      <sectiondef kind="private-type">
      <memberdef kind="typedef" id="classprobe_1_1CycleCounter_1a713ab65719a11c4c57a140cb32c340af" prot="private" static="no">
        <type>void(*</type>
        <definition>typedef void(* probe::CycleCounter::Handler) (int)</definition>
        <argsstring>)(int)</argsstring>
        <name>Handler</name>
        <qualifiedname>probe::CycleCounter::Handler</qualifiedname>
        <briefdescription>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="82" column="13" bodyfile="include/probe/instruments.h" bodystart="82" bodyend="-1"/>
      </memberdef>
      </sectiondef>
      <sectiondef kind="public-static-attrib">
      <memberdef kind="variable" id="classprobe_1_1CycleCounter_1a4738ea273f714b7f4e64278c69237532" prot="public" static="yes" constexpr="yes" mutable="no">
        <type>constexpr int</type>
        <definition>constexpr int probe::CycleCounter::slots</definition>
        <argsstring></argsstring>
        <name>slots</name>
        <qualifiedname>probe::CycleCounter::slots</qualifiedname>
        <initializer>= 6</initializer>
        <briefdescription>
<para>How many events fit at once. </para>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="78" column="26" bodyfile="include/probe/instruments.h" bodystart="78" bodyend="-1"/>
      </memberdef>
      </sectiondef>
      <sectiondef kind="friend">
      <memberdef kind="friend" id="classprobe_1_1CycleCounter_1a8da748c2b0afd5c6b23e931591f217de" prot="private" static="no" const="no" explicit="no" inline="no" virt="non-virtual">
        <type>class</type>
        <definition>friend class Tester</definition>
        <argsstring></argsstring>
        <name>Tester</name>
        <qualifiedname>probe::CycleCounter::Tester</qualifiedname>
        <param>
          <type>Tester</type>
        </param>
        <briefdescription>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="81" column="18" bodyfile="include/probe/instruments.h" bodystart="81" bodyend="-1"/>
      </memberdef>
      </sectiondef>
      <sectiondef kind="private-attrib">
      <memberdef kind="variable" id="classprobe_1_1CycleCounter_1a0e1096a80266e0f97fdd4f59fd4b4a04" prot="private" static="no" mutable="no">
        <type>std::uint64_t</type>
        <definition>std::uint64_t probe::CycleCounter::count_</definition>
        <argsstring></argsstring>
        <name>count_</name>
        <qualifiedname>probe::CycleCounter::count_</qualifiedname>
        <briefdescription>
<para>Cycles so far. </para>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="83" column="19" bodyfile="include/probe/instruments.h" bodystart="83" bodyend="-1"/>
      </memberdef>
      </sectiondef>
      <sectiondef kind="public-func">
      <memberdef kind="function" id="classprobe_1_1CycleCounter_1a7a2c9e955c3246f9f653055dbc51c9c0" prot="public" static="no" const="no" explicit="yes" inline="no" virt="non-virtual">
        <type></type>
        <definition>probe::CycleCounter::CycleCounter</definition>
        <argsstring>(int core=0)</argsstring>
        <name>CycleCounter</name>
        <qualifiedname>probe::CycleCounter::CycleCounter</qualifiedname>
        <param>
          <type>int</type>
          <declname>core</declname>
          <defval>0</defval>
        </param>
        <briefdescription>
        </briefdescription>
        <detaileddescription>
<para>Opens the counter. <parameterlist kind="param"><parameteritem>
<parameternamelist>
<parametername direction="in">core</parametername>
</parameternamelist>
<parameterdescription>
<para>The core to watch. </para>
</parameterdescription>
</parameteritem>
</parameterlist>
<parameterlist kind="exception"><parameteritem>
<parameternamelist>
<parametername>std::runtime_error</parametername>
</parameternamelist>
<parameterdescription>
<para>If the kernel refuses. </para>
</parameterdescription>
</parameteritem>
</parameterlist>
</para>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="61" column="14"/>
      </memberdef>
      <memberdef kind="function" id="classprobe_1_1CycleCounter_1a2eb5e73d72027b66af938673ce253747" prot="public" static="no" const="no" explicit="no" inline="no" virt="virtual">
        <type>void</type>
        <definition>void probe::CycleCounter::start</definition>
        <argsstring>() override</argsstring>
        <name>start</name>
        <qualifiedname>probe::CycleCounter::start</qualifiedname>
        <reimplements refid="classprobe_1_1Instrument_1adce6a7c11f872d9e77f18cd5a0585e02">start</reimplements>
        <briefdescription>
<para>Begins to measure. </para>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="63" column="10"/>
      </memberdef>
      <memberdef kind="function" id="classprobe_1_1CycleCounter_1af6ab67b8e5d5e16d855706203a38a07e" prot="public" static="no" const="yes" explicit="no" inline="yes" virt="non-virtual">
        <templateparamlist>
          <param>
            <type>typename T</type>
          </param>
          <param>
            <type>int</type>
            <declname>Shift</declname>
            <defname>Shift</defname>
            <defval>0</defval>
          </param>
        </templateparamlist>
        <type>T</type>
        <definition>T probe::CycleCounter::as</definition>
        <argsstring>() const</argsstring>
        <name>as</name>
        <qualifiedname>probe::CycleCounter::as</qualifiedname>
        <briefdescription>
<para>Reads the count as another type. </para>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="71" column="7" bodyfile="include/probe/instruments.h" bodystart="71" bodyend="71"/>
      </memberdef>
      </sectiondef>
      <sectiondef kind="public-static-func">
      <memberdef kind="function" id="classprobe_1_1CycleCounter_1a32e5e4bbe48a2de75f3a8319987dee84" prot="public" static="yes" const="no" explicit="no" inline="no" noexcept="yes" virt="non-virtual">
        <type>bool</type>
        <definition>static bool probe::CycleCounter::available</definition>
        <argsstring>() noexcept</argsstring>
        <name>available</name>
        <qualifiedname>probe::CycleCounter::available</qualifiedname>
        <briefdescription>
        </briefdescription>
        <detaileddescription>
<para>Whether this machine has a PMU. <simplesect kind="return"><para>False in most virtual machines. </para>
</simplesect>
</para>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="67" column="17"/>
      </memberdef>
      </sectiondef>
    <briefdescription>
<para>Counts cycles with the <bold>PMU</bold>, where 2 * n &lt; limit. </para>
    </briefdescription>
    <detaileddescription>
<para>Call <computeroutput><ref refid="classprobe_1_1CycleCounter_1a2eb5e73d72027b66af938673ce253747" kindref="member">start()</ref></computeroutput> first, as for any <ref refid="classprobe_1_1Instrument" kindref="compound">Instrument</ref>. See <ulink url="https://example.org/pmu">the manual</ulink>.</para>
<para><itemizedlist>
<listitem><para>It needs <computeroutput>perf_event_open</computeroutput>.</para>
</listitem><listitem><para>It counts <emphasis>user</emphasis> code:<orderedlist>
<listitem><para>in this thread</para>
</listitem><listitem><para>in its children</para>
</listitem></orderedlist>
</para>
</listitem></itemizedlist>
</para>
<para><programlisting filename=".cpp"><codeline><highlight class="normal"><ref refid="classprobe_1_1CycleCounter_1a7a2c9e955c3246f9f653055dbc51c9c0" kindref="member">CycleCounter</ref><sp/>counter(0);</highlight></codeline>
<codeline><highlight class="normal"></highlight><highlight class="keywordflow">if</highlight><highlight class="normal"><sp/>(a<sp/>&lt;<sp/>b)<sp/>counter.start();</highlight></codeline>
</programlisting></para>
<para><table rows="2" cols="2"><row>
<entry thead="yes"><para>Core   </para>
</entry><entry thead="yes"><para>Width    </para>
</entry></row>
<row>
<entry thead="no"><para>big   </para>
</entry><entry thead="no"><para>64   </para>
</entry></row>
</table>
</para>
<para><simplesect kind="warning"><para>Not safe across threads. </para>
</simplesect>
<xrefsect id="deprecated_1_deprecated000001"><xreftitle>Deprecated</xreftitle><xrefdescription><para>Use a sampler. </para>
</xrefdescription></xrefsect></para>
    </detaileddescription>
    <inheritancegraph>
      <node id="1">
        <label>probe::CycleCounter</label>
        <link refid="classprobe_1_1CycleCounter"/>
        <childnode refid="2" relation="public-inheritance">
        </childnode>
      </node>
      <node id="2">
        <label>probe::Instrument</label>
        <link refid="classprobe_1_1Instrument"/>
      </node>
    </inheritancegraph>
    <collaborationgraph>
      <node id="1">
        <label>probe::CycleCounter</label>
        <link refid="classprobe_1_1CycleCounter"/>
        <childnode refid="2" relation="public-inheritance">
        </childnode>
      </node>
      <node id="2">
        <label>probe::Instrument</label>
        <link refid="classprobe_1_1Instrument"/>
      </node>
    </collaborationgraph>
    <location file="include/probe/instruments.h" line="56" column="1" bodyfile="include/probe/instruments.h" bodystart="56" bodyend="84"/>
    <listofallmembers>
      <member refid="classprobe_1_1CycleCounter_1af6ab67b8e5d5e16d855706203a38a07e" prot="public" virt="non-virtual"><scope>probe::CycleCounter</scope><name>as</name></member>
      <member refid="classprobe_1_1CycleCounter_1a32e5e4bbe48a2de75f3a8319987dee84" prot="public" virt="non-virtual"><scope>probe::CycleCounter</scope><name>available</name></member>
      <member refid="classprobe_1_1CycleCounter_1a0e1096a80266e0f97fdd4f59fd4b4a04" prot="private" virt="non-virtual"><scope>probe::CycleCounter</scope><name>count_</name></member>
      <member refid="classprobe_1_1CycleCounter_1a7a2c9e955c3246f9f653055dbc51c9c0" prot="public" virt="non-virtual"><scope>probe::CycleCounter</scope><name>CycleCounter</name></member>
      <member refid="classprobe_1_1CycleCounter_1a713ab65719a11c4c57a140cb32c340af" prot="private" virt="non-virtual"><scope>probe::CycleCounter</scope><name>Handler</name></member>
      <member refid="classprobe_1_1Instrument_1a9bdd2ae91111bbc7e0e101a879ec0efe" prot="public" virt="non-virtual"><scope>probe::CycleCounter</scope><name>Readings</name></member>
      <member refid="classprobe_1_1Instrument_1ab24d6ffacc5974f883cabbebad0a8822" prot="public" virt="virtual"><scope>probe::CycleCounter</scope><name>readings</name></member>
      <member refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890ea" prot="public" virt="non-virtual"><scope>probe::CycleCounter</scope><name>Scale</name></member>
      <member refid="classprobe_1_1Instrument_1afa9e74bcb7c4726d5a3e62af80df9fbe" prot="protected" virt="non-virtual"><scope>probe::CycleCounter</scope><name>scale_</name></member>
      <member refid="classprobe_1_1CycleCounter_1a4738ea273f714b7f4e64278c69237532" prot="public" virt="non-virtual"><scope>probe::CycleCounter</scope><name>slots</name></member>
      <member refid="classprobe_1_1CycleCounter_1a2eb5e73d72027b66af938673ce253747" prot="public" virt="virtual"><scope>probe::CycleCounter</scope><name>start</name></member>
      <member refid="classprobe_1_1CycleCounter_1a8da748c2b0afd5c6b23e931591f217de" prot="private" virt="non-virtual"><scope>probe::CycleCounter</scope><name>Tester</name></member>
      <member refid="classprobe_1_1Instrument_1a2721e2e758bdd378df5582c0fda5d254" prot="public" virt="virtual"><scope>probe::CycleCounter</scope><name>~Instrument</name></member>
    </listofallmembers>
  </compounddef>
</doxygen>
