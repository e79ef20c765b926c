Samples.Sample.RunAll();
