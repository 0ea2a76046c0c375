<?xml version="1.0" ?>
<CounterInfoList>
  <CounterInfo>
    <MachineName>MaliReadBeats</MachineName>
    <SourceName>BUS_READ_BEATS</SourceName>
    <SourceAlias>RD_BEATS</SourceAlias>
    <GroupName>Bus Reads</GroupName>
    <Units>beats</Units>
    <Trend>Lower better</Trend>
    <ShortDescription>
      Beats read.
    </ShortDescription>
    <LongDescription>
      A beat carries {{C::MaliBeatSize.equation}}
      bytes.

      See {{C::MaliReadRate}}.
    </LongDescription>
    <SupportedGPUs><GPU>Mali-X10</GPU><GPU>Mali X2</GPU></SupportedGPUs>
  </CounterInfo>
  <CounterInfo>
    <MachineName>MaliReadRate</MachineName>
    <GroupName>Bus Reads</GroupName>
    <Units>bytes/second</Units>
    <Trend>Higher better</Trend>
    <ShortDescription>How fast the bus reads.</ShortDescription>
    <Equation>
      MaliReadBeats * MaliBeatSize /
        MALI_CONFIG_TIME_SPAN
    </Equation>
    <SupportedGPUs><GPU>Mali X2</GPU></SupportedGPUs>
  </CounterInfo>
</CounterInfoList>
