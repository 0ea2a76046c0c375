<?xml version='1.0' encoding='UTF-8' standalone='no'?>
<doxygen xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="compound.xsd" version="1.9.4" xml:lang="en-US">
  <compounddef id="classprobe_1_1HeatCounter" kind="class" language="C++" prot="public">
    <compoundname>probe::HeatCounter</compoundname>
    <basecompoundref refid="classprobe_1_1Instrument" prot="public" virt="non-virtual">probe::Instrument</basecompoundref>
    <basecompoundref refid="classprobe_1_1Window" prot="private" virt="non-virtual">probe::Window&lt; float &gt;</basecompoundref>
    <includes refid="instruments_8h" local="no">instruments.h</includes>
      <sectiondef kind="public-func">
      <memberdef kind="function" id="classprobe_1_1HeatCounter_1a98af6c344afe0d7f19c876d91d9f2d26" prot="public" static="no" const="no" explicit="no" inline="no" final="yes" virt="virtual">
        <type>void</type>
        <definition>void probe::HeatCounter::start</definition>
        <argsstring>() final</argsstring>
        <name>start</name>
        <qualifiedname>probe::HeatCounter::start</qualifiedname>
        <reimplements refid="classprobe_1_1Instrument_1adce6a7c11f872d9e77f18cd5a0585e02">start</reimplements>
        <briefdescription>
<para>Begins to measure. </para>
        </briefdescription>
        <detaileddescription>
        </detaileddescription>
        <inbodydescription>
        </inbodydescription>
        <location file="include/probe/instruments.h" line="93" column="10"/>
      </memberdef>
      </sectiondef>
    <briefdescription>
<para>Reads a thermometer, in °C. </para>
    </briefdescription>
    <detaileddescription>
    </detaileddescription>
    <inheritancegraph>
      <node id="3">
        <label>probe::Window&lt; float &gt;</label>
        <link refid="classprobe_1_1Window"/>
      </node>
      <node id="1">
        <label>probe::HeatCounter</label>
        <link refid="classprobe_1_1HeatCounter"/>
        <childnode refid="2" relation="public-inheritance">
        </childnode>
        <childnode refid="3" relation="private-inheritance">
        </childnode>
      </node>
      <node id="2">
        <label>probe::Instrument</label>
        <link refid="classprobe_1_1Instrument"/>
      </node>
    </inheritancegraph>
    <collaborationgraph>
      <node id="3">
        <label>probe::Window&lt; float &gt;</label>
        <link refid="classprobe_1_1Window"/>
      </node>
      <node id="1">
        <label>probe::HeatCounter</label>
        <link refid="classprobe_1_1HeatCounter"/>
        <childnode refid="2" relation="public-inheritance">
        </childnode>
        <childnode refid="3" relation="private-inheritance">
        </childnode>
      </node>
      <node id="2">
        <label>probe::Instrument</label>
        <link refid="classprobe_1_1Instrument"/>
      </node>
    </collaborationgraph>
    <location file="include/probe/instruments.h" line="91" column="1" bodyfile="include/probe/instruments.h" bodystart="91" bodyend="94"/>
    <listofallmembers>
      <member refid="classprobe_1_1Instrument_1a9bdd2ae91111bbc7e0e101a879ec0efe" prot="public" virt="non-virtual"><scope>probe::HeatCounter</scope><name>Readings</name></member>
      <member refid="classprobe_1_1Instrument_1ab24d6ffacc5974f883cabbebad0a8822" prot="public" virt="virtual"><scope>probe::HeatCounter</scope><name>readings</name></member>
      <member refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890ea" prot="public" virt="non-virtual"><scope>probe::HeatCounter</scope><name>Scale</name></member>
      <member refid="classprobe_1_1Instrument_1afa9e74bcb7c4726d5a3e62af80df9fbe" prot="protected" virt="non-virtual"><scope>probe::HeatCounter</scope><name>scale_</name></member>
      <member refid="classprobe_1_1HeatCounter_1a98af6c344afe0d7f19c876d91d9f2d26" prot="public" virt="virtual"><scope>probe::HeatCounter</scope><name>start</name></member>
      <member refid="classprobe_1_1Instrument_1a2721e2e758bdd378df5582c0fda5d254" prot="public" virt="virtual"><scope>probe::HeatCounter</scope><name>~Instrument</name></member>
    </listofallmembers>
  </compounddef>
</doxygen>
