<?xml version='1.0' encoding='UTF-8' standalone='no'?>
<doxygen xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="compound.xsd" version="1.9.4" xml:lang="en-US">
  <compounddef id="classprobe_1_1Instrument" kind="class" language="C++" prot="public" abstract="yes">
    <compoundname>probe::Instrument</compoundname>
    <derivedcompoundref refid="classprobe_1_1CycleCounter" prot="public" virt="non-virtual">probe::CycleCounter</derivedcompoundref>
    <derivedcompoundref refid="classprobe_1_1HeatCounter" prot="public" virt="non-virtual">probe::HeatCounter</derivedcompoundref>
    <includes refid="instruments_8h" local="no">instruments.h</includes>
      <sectiondef kind="public-type">
      <memberdef kind="enum" id="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890ea" prot="public" static="no" strong="yes">
        <type>std::uint8_t</type>
        <name>Scale</name>
        <qualifiedname>probe::Instrument::Scale</qualifiedname>
        <enumvalue id="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890eaa6adf97f83acf6453d4a6a4b1070f3754" prot="public">
          <name>None</name>
          <briefdescription>
<para>As counted. </para>
          </briefdescription>
          <detaileddescription>
          </detaileddescription>
        </enumvalue>
        <enumvalue id="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890eaa3afe87a2a8c61f8023e56883b9baccb8" prot="public">
          <name>Kilo</name>
          <initializer>= 3</initializer>
          <briefdescription>
<para>In thousands. </para>
          </briefdescription>
          <detaileddescription>
          </detaileddescription>
        </enumvalue>
        <briefdescription>
<para>How a reading is scaled. </para>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="16" column="5" bodyfile="include/probe/instruments.h" bodystart="16" bodyend="19"/>
      </memberdef>
      <memberdef kind="typedef" id="classprobe_1_1Instrument_1a9bdd2ae91111bbc7e0e101a879ec0efe" prot="public" static="no">
        <type>std::map&lt; std::string, double &gt;</type>
        <definition>using probe::Instrument::Readings =  std::map&lt;std::string, double&gt;</definition>
        <argsstring></argsstring>
        <name>Readings</name>
        <qualifiedname>probe::Instrument::Readings</qualifiedname>
        <briefdescription>
<para>Readings by name. </para>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="13" column="5" bodyfile="include/probe/instruments.h" bodystart="13" bodyend="-1"/>
      </memberdef>
      </sectiondef>
      <sectiondef kind="protected-attrib">
      <memberdef kind="variable" id="classprobe_1_1Instrument_1afa9e74bcb7c4726d5a3e62af80df9fbe" prot="protected" static="no" mutable="no">
        <type><ref refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890ea" kindref="member">Scale</ref></type>
        <definition>Scale probe::Instrument::scale_</definition>
        <argsstring></argsstring>
        <name>scale_</name>
        <qualifiedname>probe::Instrument::scale_</qualifiedname>
        <initializer>= <ref refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890eaa6adf97f83acf6453d4a6a4b1070f3754" kindref="member">Scale::None</ref></initializer>
        <briefdescription>
<para>Applied to each reading. </para>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="30" column="11" bodyfile="include/probe/instruments.h" bodystart="30" bodyend="-1"/>
      </memberdef>
      </sectiondef>
      <sectiondef kind="public-func">
      <memberdef kind="function" id="classprobe_1_1Instrument_1a2721e2e758bdd378df5582c0fda5d254" prot="public" static="no" const="no" explicit="no" inline="no" virt="virtual">
        <type></type>
        <definition>virtual probe::Instrument::~Instrument</definition>
        <argsstring>()=default</argsstring>
        <name>~Instrument</name>
        <qualifiedname>probe::Instrument::~Instrument</qualifiedname>
        <briefdescription>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="21" column="13"/>
      </memberdef>
      <memberdef kind="function" id="classprobe_1_1Instrument_1adce6a7c11f872d9e77f18cd5a0585e02" prot="public" static="no" const="no" explicit="no" inline="no" virt="pure-virtual">
        <type>void</type>
        <definition>virtual void probe::Instrument::start</definition>
        <argsstring>()=0</argsstring>
        <name>start</name>
        <qualifiedname>probe::Instrument::start</qualifiedname>
        <reimplementedby refid="classprobe_1_1HeatCounter_1a98af6c344afe0d7f19c876d91d9f2d26">start</reimplementedby>
        <reimplementedby refid="classprobe_1_1CycleCounter_1a2eb5e73d72027b66af938673ce253747">start</reimplementedby>
        <briefdescription>
<para>Begins to measure. </para>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="24" column="18"/>
      </memberdef>
      <memberdef kind="function" id="classprobe_1_1Instrument_1ab24d6ffacc5974f883cabbebad0a8822" prot="public" static="no" const="yes" explicit="no" inline="yes" virt="virtual">
        <type><ref refid="classprobe_1_1Instrument_1a9bdd2ae91111bbc7e0e101a879ec0efe" kindref="member">Readings</ref></type>
        <definition>virtual Readings probe::Instrument::readings</definition>
        <argsstring>() const</argsstring>
        <name>readings</name>
        <qualifiedname>probe::Instrument::readings</qualifiedname>
        <briefdescription>
<para>Gives what was measured. </para>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="27" column="22" bodyfile="include/probe/instruments.h" bodystart="27" bodyend="27"/>
      </memberdef>
      </sectiondef>
    <briefdescription>
<para>Something that takes readings around a piece of work. </para>
    </briefdescription>
    <detaileddescription>
    </detaileddescription>
    <inheritancegraph>
      <node id="2">
        <label>probe::CycleCounter</label>
        <link refid="classprobe_1_1CycleCounter"/>
        <childnode refid="1" relation="public-inheritance">
        </childnode>
      </node>
      <node id="3">
        <label>probe::HeatCounter</label>
        <link refid="classprobe_1_1HeatCounter"/>
        <childnode refid="1" relation="public-inheritance">
        </childnode>
      </node>
      <node id="1">
        <label>probe::Instrument</label>
        <link refid="classprobe_1_1Instrument"/>
      </node>
    </inheritancegraph>
    <location file="include/probe/instruments.h" line="10" column="1" bodyfile="include/probe/instruments.h" bodystart="10" bodyend="31"/>
    <listofallmembers>
      <member refid="classprobe_1_1Instrument_1a9bdd2ae91111bbc7e0e101a879ec0efe" prot="public" virt="non-virtual"><scope>probe::Instrument</scope><name>Readings</name></member>
      <member refid="classprobe_1_1Instrument_1ab24d6ffacc5974f883cabbebad0a8822" prot="public" virt="virtual"><scope>probe::Instrument</scope><name>readings</name></member>
      <member refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890ea" prot="public" virt="non-virtual"><scope>probe::Instrument</scope><name>Scale</name></member>
      <member refid="classprobe_1_1Instrument_1afa9e74bcb7c4726d5a3e62af80df9fbe" prot="protected" virt="non-virtual"><scope>probe::Instrument</scope><name>scale_</name></member>
      <member refid="classprobe_1_1Instrument_1adce6a7c11f872d9e77f18cd5a0585e02" prot="public" virt="pure-virtual"><scope>probe::Instrument</scope><name>start</name></member>
      <member refid="classprobe_1_1Instrument_1a2721e2e758bdd378df5582c0fda5d254" prot="public" virt="virtual"><scope>probe::Instrument</scope><name>~Instrument</name></member>
    </listofallmembers>
  </compounddef>
</doxygen>
