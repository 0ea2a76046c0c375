<?xml version='1.0' encoding='UTF-8' standalone='no'?>
<doxygenindex xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="index.xsd" version="1.9.4" xml:lang="en-US">
  <compound refid="classprobe_1_1CycleCounter" kind="class"><name>probe::CycleCounter</name>
    <member refid="classprobe_1_1CycleCounter_1a713ab65719a11c4c57a140cb32c340af" kind="typedef"><name>Handler</name></member>
    <member refid="classprobe_1_1CycleCounter_1a4738ea273f714b7f4e64278c69237532" kind="variable"><name>slots</name></member>
    <member refid="classprobe_1_1CycleCounter_1a8da748c2b0afd5c6b23e931591f217de" kind="friend"><name>Tester</name></member>
    <member refid="classprobe_1_1CycleCounter_1a0e1096a80266e0f97fdd4f59fd4b4a04" kind="variable"><name>count_</name></member>
    <member refid="classprobe_1_1CycleCounter_1a7a2c9e955c3246f9f653055dbc51c9c0" kind="function"><name>CycleCounter</name></member>
    <member refid="classprobe_1_1CycleCounter_1a2eb5e73d72027b66af938673ce253747" kind="function"><name>start</name></member>
    <member refid="classprobe_1_1CycleCounter_1af6ab67b8e5d5e16d855706203a38a07e" kind="function"><name>as</name></member>
    <member refid="classprobe_1_1CycleCounter_1a32e5e4bbe48a2de75f3a8319987dee84" kind="function"><name>available</name></member>
  </compound>
  <compound refid="classprobe_1_1HeatCounter" kind="class"><name>probe::HeatCounter</name>
    <member refid="classprobe_1_1HeatCounter_1a98af6c344afe0d7f19c876d91d9f2d26" kind="function"><name>start</name></member>
  </compound>
  <compound refid="classprobe_1_1Instrument" kind="class"><name>probe::Instrument</name>
    <member refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890ea" kind="enum"><name>Scale</name></member>
    <member refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890eaa6adf97f83acf6453d4a6a4b1070f3754" kind="enumvalue"><name>None</name></member>
    <member refid="classprobe_1_1Instrument_1a960474a3b5eeec28974ab8cc565890eaa3afe87a2a8c61f8023e56883b9baccb8" kind="enumvalue"><name>Kilo</name></member>
    <member refid="classprobe_1_1Instrument_1a9bdd2ae91111bbc7e0e101a879ec0efe" kind="typedef"><name>Readings</name></member>
    <member refid="classprobe_1_1Instrument_1afa9e74bcb7c4726d5a3e62af80df9fbe" kind="variable"><name>scale_</name></member>
    <member refid="classprobe_1_1Instrument_1a2721e2e758bdd378df5582c0fda5d254" kind="function"><name>~Instrument</name></member>
    <member refid="classprobe_1_1Instrument_1adce6a7c11f872d9e77f18cd5a0585e02" kind="function"><name>start</name></member>
    <member refid="classprobe_1_1Instrument_1ab24d6ffacc5974f883cabbebad0a8822" kind="function"><name>readings</name></member>
  </compound>
  <compound refid="structprobe_1_1CycleCounter_1_1Overflow" kind="struct"><name>probe::CycleCounter::Overflow</name>
    <member refid="structprobe_1_1CycleCounter_1_1Overflow_1a95af5eadf78018d0d6eb1b3285e41494" kind="variable"><name>core</name></member>
  </compound>
  <compound refid="classprobe_1_1Window" kind="class"><name>probe::Window</name>
  </compound>
  <compound refid="namespaceprobe" kind="namespace"><name>probe</name>
  </compound>
  <compound refid="instruments_8h" kind="file"><name>instruments.h</name>
  </compound>
  <compound refid="deprecated" kind="page"><name>deprecated</name>
  </compound>
  <compound refid="dir_d44c64559bbebec7f509842c48db8b23" kind="dir"><name>include</name>
  </compound>
  <compound refid="dir_aea81a86ad6880574d1681e547728e82" kind="dir"><name>include/probe</name>
  </compound>
</doxygenindex>
