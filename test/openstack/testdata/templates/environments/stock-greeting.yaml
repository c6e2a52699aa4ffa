parameter_defaults:
  Greeting: from the stock file
  Motto: from the stock file
