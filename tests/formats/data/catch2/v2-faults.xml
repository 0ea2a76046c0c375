<?xml version="1.0" encoding="UTF-8"?>
<Catch name="ops">
  <Group name="ops">
    <TestCase name="A test case whose name is so long that the console has to wrap it over two of its lines" filename="k.cc" line="5">
      <Section name="and a section whose name is also so long that it cannot be printed on just one line" filename="k.cc" line="6">
        <Section name="inner" filename="k.cc" line="6">
          <BenchmarkResults name="averyveryverylongnamewithoutanyplacetobreakitatall" samples="5" resamples="100" iterations="131" clockResolution="82.5254" estimatedDuration="413305">
            <!--All values in nano seconds-->
            <mean value="561.121" lowerBound="559.179" upperBound="564.608" ci="0.95"/>
            <standardDeviation value="3.19442" lowerBound="1.6443" upperBound="4.75687" ci="0.95"/>
            <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="1" highSevere="0"/>
          </BenchmarkResults>
          <BenchmarkResults name="resize/bilinear/1920x1080/to/1280x720/rgb" samples="5" resamples="100" iterations="120" clockResolution="82.5254" estimatedDuration="414600">
            <!--All values in nano seconds-->
            <mean value="669.693" lowerBound="668.625" upperBound="671.132" ci="0.95"/>
            <standardDeviation value="1.37026" lowerBound="1.18287" upperBound="1.71873" ci="0.95"/>
            <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
          </BenchmarkResults>
          <BenchmarkResults name="sort a std::vector of many numbers, in place (stable)" samples="5" resamples="100" iterations="123" clockResolution="82.5254" estimatedDuration="412665">
            <!--All values in nano seconds-->
            <mean value="677.198" lowerBound="674.052" upperBound="679.725" ci="0.95"/>
            <standardDeviation value="3.45919" lowerBound="1.94404" upperBound="4.30023" ci="0.95"/>
            <outliers variance="0.16" lowMild="1" lowSevere="0" highMild="1" highSevere="0"/>
          </BenchmarkResults>
          <OverallResults successes="0" failures="0" expectedFailures="0"/>
        </Section>
        <OverallResults successes="0" failures="0" expectedFailures="0"/>
      </Section>
      <OverallResult success="true"/>
    </TestCase>
    <TestCase name="Faults" filename="k.cc" line="10">
      <BenchmarkResults name="sound" samples="5" resamples="100" iterations="115" clockResolution="82.5254" estimatedDuration="412850">
        <!--All values in nano seconds-->
        <mean value="634.035" lowerBound="630.101" upperBound="637.602" ci="0.95"/>
        <standardDeviation value="4.0952" lowerBound="2.05188" upperBound="5.7169" ci="0.95"/>
        <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <Section name="throws" filename="k.cc" line="11">
        <BenchmarkResults name="load">
          <failed message="no device"/>
        </BenchmarkResults>
        <OverallResults successes="0" failures="0" expectedFailures="0"/>
      </Section>
      <BenchmarkResults name="sound" samples="5" resamples="100" iterations="137" clockResolution="82.5254" estimatedDuration="415110">
        <!--All values in nano seconds-->
        <mean value="618.891" lowerBound="613.629" upperBound="624.663" ci="0.95"/>
        <standardDeviation value="8.36208" lowerBound="5.24015" upperBound="12.816" ci="0.95"/>
        <outliers variance="0.16" lowMild="0" lowSevere="1" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <Section name="wrong" filename="k.cc" line="12">
        <BenchmarkResults name="before" samples="5" resamples="100" iterations="125" clockResolution="82.5254" estimatedDuration="413750">
          <!--All values in nano seconds-->
          <mean value="589.115" lowerBound="582.963" upperBound="594.562" ci="0.95"/>
          <standardDeviation value="8.27386" lowerBound="2.9089" upperBound="11.9692" ci="0.95"/>
          <outliers variance="0.16" lowMild="1" lowSevere="0" highMild="0" highSevere="0"/>
        </BenchmarkResults>
        <Expression success="false" type="CHECK" filename="k.cc" line="12">
          <Original>
            f()==0
          </Original>
          <Expanded>
            124750 (0x1e74e) == 0
          </Expanded>
        </Expression>
        <BenchmarkResults name="after" samples="5" resamples="100" iterations="138" clockResolution="82.5254" estimatedDuration="415380">
          <!--All values in nano seconds-->
          <mean value="624.781" lowerBound="614.246" upperBound="632.572" ci="0.95"/>
          <standardDeviation value="10.7381" lowerBound="5.67663" upperBound="14.9632" ci="0.95"/>
          <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
        </BenchmarkResults>
        <OverallResults successes="0" failures="1" expectedFailures="0"/>
      </Section>
      <OverallResult success="false"/>
    </TestCase>
    <TestCase name="Chatty" filename="k.cc" line="13">
      <BenchmarkResults name="prints"loading
 samples="5" resamples="100" iterations="132" clockResolution="82.5254" estimatedDuration="414480">
        <!--All values in nano seconds-->
        <mean value="617.733" lowerBound="587.736" upperBound="630.645" ci="0.95"/>
        <standardDeviation value="21.702" lowerBound="2.65099" upperBound="28.4805" ci="0.95"/>
        <outliers variance="0.16" lowMild="0" lowSevere="1" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <BenchmarkResults name="quiet" samples="5" resamples="100" iterations="138" clockResolution="82.5254" estimatedDuration="414690">
        <!--All values in nano seconds-->
        <mean value="604.941" lowerBound="593.403" upperBound="619.003" ci="0.95"/>
        <standardDeviation value="16.7992" lowerBound="12.4365" upperBound="20.4773" ci="0.95"/>
        <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <OverallResult success="true"/>
    </TestCase>
    <OverallResults successes="0" failures="1" expectedFailures="0"/>
    <OverallResultsCases successes="2" failures="1" expectedFailures="0"/>
  </Group>
  <OverallResults successes="0" failures="1" expectedFailures="0"/>
  <OverallResultsCases successes="2" failures="1" expectedFailures="0"/>
</Catch>
