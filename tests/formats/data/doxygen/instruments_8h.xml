<?xml version='1.0' encoding='UTF-8' standalone='no'?>
<doxygen xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="compound.xsd" version="1.9.4" xml:lang="en-US">
  <compounddef id="instruments_8h" kind="file" language="C++">
    <compoundname>instruments.h</compoundname>
    <includes local="no">cstdint</includes>
    <includes local="no">map</includes>
    <includes local="no">string</includes>
    <incdepgraph>
      <node id="1">
        <label>include/probe/instruments.h</label>
        <link refid="instruments_8h"/>
        <childnode refid="2" relation="include">
        </childnode>
        <childnode refid="3" relation="include">
        </childnode>
        <childnode refid="4" relation="include">
        </childnode>
      </node>
      <node id="2">
        <label>cstdint</label>
      </node>
      <node id="3">
        <label>map</label>
      </node>
      <node id="4">
        <label>string</label>
      </node>
    </incdepgraph>
    <innerclass refid="classprobe_1_1Instrument" prot="public">probe::Instrument</innerclass>
    <innerclass refid="classprobe_1_1CycleCounter" prot="public">probe::CycleCounter</innerclass>
    <innerclass refid="structprobe_1_1CycleCounter_1_1Overflow" prot="public">probe::CycleCounter::Overflow</innerclass>
    <innerclass refid="classprobe_1_1Window" prot="public">probe::Window</innerclass>
    <innerclass refid="classprobe_1_1HeatCounter" prot="public">probe::HeatCounter</innerclass>
    <innernamespace refid="namespaceprobe">probe</innernamespace>
    <briefdescription>
    </briefdescription>
    <detaileddescription>
    </detaileddescription>
    <programlisting>
<codeline lineno="1"><highlight class="preprocessor">#pragma<sp/>once</highlight><highlight class="normal"></highlight></codeline>
<codeline lineno="2"><highlight class="normal"></highlight></codeline>
<codeline lineno="3"><highlight class="normal"></highlight><highlight class="preprocessor">#include<sp/>&lt;cstdint&gt;</highlight><highlight class="normal"></highlight></codeline>
<codeline lineno="4"><highlight class="normal"></highlight><highlight class="preprocessor">#include<sp/>&lt;map&gt;</highlight><highlight class="normal"></highlight></codeline>
<codeline lineno="5"><highlight class="normal"></highlight><highlight class="preprocessor">#include<sp/>&lt;string&gt;</highlight><highlight class="normal"></highlight></codeline>
<codeline lineno="6"><highlight class="normal"></highlight></codeline>
<codeline lineno="7"><highlight class="normal"></highlight><highlight class="keyword">namespace<sp/></highlight><highlight class="normal">probe<sp/>{</highlight></codeline>
<codeline lineno="8"><highlight class="normal"></highlight></codeline>
<codeline lineno="10" refid="classprobe_1_1Instrument" refkind="compound"><highlight class="keyword">class<sp/></highlight><highlight class="normal"><ref refid="classprobe_1_1Instrument" kindref="compound">Instrument</ref><sp/>{</highlight></codeline>
<codeline lineno="11"><highlight class="normal"></highlight><highlight class="keyword">public</highlight><highlight class="normal">:</highlight></codeline>
<codeline lineno="13" refid="classprobe_1_1Instrument_1a9bdd2ae91111bbc7e0e101a879ec0efe" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">using<sp/></highlight><highlight class="normal"><ref refid="classprobe_1_1Instrument_1a9bdd2ae91111bbc7e0e101a879ec0efe" kindref="member">Readings</ref><sp/>=<sp/>std::map&lt;std::string,<sp/>double&gt;;</highlight></codeline>
<codeline lineno="14"><highlight class="normal"></highlight></codeline>
<codeline lineno="16" refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890ea" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">enum<sp/>class</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890ea" kindref="member">Scale</ref><sp/>:<sp/>std::uint8_t<sp/>{</highlight></codeline>
<codeline lineno="17"><highlight class="normal"><sp/><sp/><sp/><sp/><sp/><sp/><sp/><sp/>None,<sp/><sp/><sp/><sp/></highlight></codeline>
<codeline lineno="18"><highlight class="normal"><sp/><sp/><sp/><sp/><sp/><sp/><sp/><sp/>Kilo<sp/>=<sp/>3<sp/></highlight></codeline>
<codeline lineno="19"><highlight class="normal"><sp/><sp/><sp/><sp/>};</highlight></codeline>
<codeline lineno="20"><highlight class="normal"></highlight></codeline>
<codeline lineno="21"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">virtual</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1Instrument" kindref="compound">~Instrument</ref>()<sp/>=<sp/></highlight><highlight class="keywordflow">default</highlight><highlight class="normal">;</highlight></codeline>
<codeline lineno="22"><highlight class="normal"></highlight></codeline>
<codeline lineno="24" refid="classprobe_1_1Instrument_1adce6a7c11f872d9e77f18cd5a0585e02" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">virtual</highlight><highlight class="normal"><sp/></highlight><highlight class="keywordtype">void</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1Instrument_1adce6a7c11f872d9e77f18cd5a0585e02" kindref="member">start</ref>()<sp/>=<sp/>0;</highlight></codeline>
<codeline lineno="25"><highlight class="normal"></highlight></codeline>
<codeline lineno="27" refid="classprobe_1_1Instrument_1ab24d6ffacc5974f883cabbebad0a8822" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">virtual</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1Instrument_1a9bdd2ae91111bbc7e0e101a879ec0efe" kindref="member">Readings</ref><sp/><ref refid="classprobe_1_1Instrument_1ab24d6ffacc5974f883cabbebad0a8822" kindref="member">readings</ref>()</highlight><highlight class="keyword"><sp/>const<sp/></highlight><highlight class="normal">{<sp/></highlight><highlight class="keywordflow">return</highlight><highlight class="normal"><sp/>{};<sp/>}</highlight></codeline>
<codeline lineno="28"><highlight class="normal"></highlight></codeline>
<codeline lineno="29"><highlight class="normal"></highlight><highlight class="keyword">protected</highlight><highlight class="normal">:</highlight></codeline>
<codeline lineno="30" refid="classprobe_1_1Instrument_1afa9e74bcb7c4726d5a3e62af80df9fbe" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/><ref refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890ea" kindref="member">Scale</ref><sp/><ref refid="classprobe_1_1Instrument_1afa9e74bcb7c4726d5a3e62af80df9fbe" kindref="member">scale_</ref><sp/>=<sp/><ref refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890eaa6adf97f83acf6453d4a6a4b1070f3754" kindref="member">Scale::None</ref>;<sp/></highlight></codeline>
<codeline lineno="31"><highlight class="normal">};</highlight></codeline>
<codeline lineno="32"><highlight class="normal"></highlight></codeline>
<codeline lineno="56" refid="classprobe_1_1CycleCounter" refkind="compound"><highlight class="normal"></highlight><highlight class="keyword">class<sp/></highlight><highlight class="normal"><ref refid="classprobe_1_1CycleCounter" kindref="compound">CycleCounter</ref><sp/>final<sp/>:<sp/></highlight><highlight class="keyword">public</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1Instrument" kindref="compound">Instrument</ref><sp/>{</highlight></codeline>
<codeline lineno="57"><highlight class="normal"></highlight><highlight class="keyword">public</highlight><highlight class="normal">:</highlight></codeline>
<codeline lineno="61" refid="classprobe_1_1CycleCounter_1a7a2c9e955c3246f9f653055dbc51c9c0" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">explicit</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1CycleCounter_1a7a2c9e955c3246f9f653055dbc51c9c0" kindref="member">CycleCounter</ref>(</highlight><highlight class="keywordtype">int</highlight><highlight class="normal"><sp/>core<sp/>=<sp/>0);</highlight></codeline>
<codeline lineno="62"><highlight class="normal"></highlight></codeline>
<codeline lineno="63" refid="classprobe_1_1CycleCounter_1a2eb5e73d72027b66af938673ce253747" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keywordtype">void</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1CycleCounter_1a2eb5e73d72027b66af938673ce253747" kindref="member">start</ref>()<sp/></highlight><highlight class="keyword">override</highlight><highlight class="normal">;</highlight></codeline>
<codeline lineno="64"><highlight class="normal"></highlight></codeline>
<codeline lineno="67" refid="classprobe_1_1CycleCounter_1a32e5e4bbe48a2de75f3a8319987dee84" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">static</highlight><highlight class="normal"><sp/></highlight><highlight class="keywordtype">bool</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1CycleCounter_1a32e5e4bbe48a2de75f3a8319987dee84" kindref="member">available</ref>()<sp/>noexcept;</highlight></codeline>
<codeline lineno="68"><highlight class="normal"></highlight></codeline>
<codeline lineno="70"><highlight class="normal"><sp/><sp/><sp/><sp/>template<sp/>&lt;typename<sp/>T,<sp/></highlight><highlight class="keywordtype">int</highlight><highlight class="normal"><sp/>Shift<sp/>=<sp/>0&gt;</highlight></codeline>
<codeline lineno="71" refid="classprobe_1_1CycleCounter_1af6ab67b8e5d5e16d855706203a38a07e" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/>T<sp/><ref refid="classprobe_1_1CycleCounter_1af6ab67b8e5d5e16d855706203a38a07e" kindref="member">as</ref>()</highlight><highlight class="keyword"><sp/>const<sp/></highlight><highlight class="normal">{<sp/></highlight><highlight class="keywordflow">return</highlight><highlight class="normal"><sp/>T(count_<sp/>&gt;&gt;<sp/>Shift);<sp/>}</highlight></codeline>
<codeline lineno="72"><highlight class="normal"></highlight></codeline>
<codeline lineno="74" refid="structprobe_1_1CycleCounter_1_1Overflow" refkind="compound"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">struct<sp/></highlight><highlight class="normal"><ref refid="structprobe_1_1CycleCounter_1_1Overflow" kindref="compound">Overflow</ref><sp/>{</highlight></codeline>
<codeline lineno="75"><highlight class="normal"><sp/><sp/><sp/><sp/><sp/><sp/><sp/><sp/></highlight><highlight class="keywordtype">int</highlight><highlight class="normal"><sp/>core;</highlight></codeline>
<codeline lineno="76"><highlight class="normal"><sp/><sp/><sp/><sp/>};</highlight></codeline>
<codeline lineno="77"><highlight class="normal"></highlight></codeline>
<codeline lineno="78" refid="classprobe_1_1CycleCounter_1a4738ea273f714b7f4e64278c69237532" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">static</highlight><highlight class="normal"><sp/></highlight><highlight class="keyword">constexpr</highlight><highlight class="normal"><sp/></highlight><highlight class="keywordtype">int</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1CycleCounter_1a4738ea273f714b7f4e64278c69237532" kindref="member">slots</ref><sp/>=<sp/>6;<sp/></highlight></codeline>
<codeline lineno="79"><highlight class="normal"></highlight></codeline>
<codeline lineno="80"><highlight class="normal"></highlight><highlight class="keyword">private</highlight><highlight class="normal">:</highlight></codeline>
<codeline lineno="81"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">friend</highlight><highlight class="normal"><sp/></highlight><highlight class="keyword">class<sp/></highlight><highlight class="normal">Tester;</highlight></codeline>
<codeline lineno="82"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keyword">typedef</highlight><highlight class="normal"><sp/>void<sp/>(*Handler)(int);</highlight></codeline>
<codeline lineno="83"><highlight class="normal"><sp/><sp/><sp/><sp/>std::uint64_t<sp/>count_;<sp/></highlight></codeline>
<codeline lineno="84"><highlight class="normal">};</highlight></codeline>
<codeline lineno="85"><highlight class="normal"></highlight></codeline>
<codeline lineno="87"><highlight class="keyword">template</highlight><highlight class="normal"><sp/>&lt;</highlight><highlight class="keyword">typename</highlight><highlight class="normal"><sp/>T&gt;</highlight></codeline>
<codeline lineno="88" refid="classprobe_1_1Window" refkind="compound"><highlight class="normal"></highlight><highlight class="keyword">class<sp/></highlight><highlight class="normal"><ref refid="classprobe_1_1Window" kindref="compound">Window</ref><sp/>{};</highlight></codeline>
<codeline lineno="89"><highlight class="normal"></highlight></codeline>
<codeline lineno="91" refid="classprobe_1_1HeatCounter" refkind="compound"><highlight class="keyword">class<sp/></highlight><highlight class="normal"><ref refid="classprobe_1_1HeatCounter" kindref="compound">HeatCounter</ref><sp/>:<sp/></highlight><highlight class="keyword">public</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1Instrument" kindref="compound">Instrument</ref>,<sp/></highlight><highlight class="keyword">private</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1Window" kindref="compound">Window</ref>&lt;float&gt;<sp/>{</highlight></codeline>
<codeline lineno="92"><highlight class="normal"></highlight><highlight class="keyword">public</highlight><highlight class="normal">:</highlight></codeline>
<codeline lineno="93" refid="classprobe_1_1HeatCounter_1a98af6c344afe0d7f19c876d91d9f2d26" refkind="member"><highlight class="normal"><sp/><sp/><sp/><sp/></highlight><highlight class="keywordtype">void</highlight><highlight class="normal"><sp/><ref refid="classprobe_1_1HeatCounter_1a98af6c344afe0d7f19c876d91d9f2d26" kindref="member">start</ref>()<sp/>final;</highlight></codeline>
<codeline lineno="94"><highlight class="normal">};</highlight></codeline>
<codeline lineno="95"><highlight class="normal"></highlight></codeline>
<codeline lineno="96"><highlight class="normal">}<sp/></highlight><highlight class="comment">//<sp/>namespace<sp/>probe</highlight><highlight class="normal"></highlight></codeline>
    </programlisting>
    <location file="include/probe/instruments.h"/>
  </compounddef>
</doxygen>
