import birthweight from "../../examples/birthweight.plm";
import co2 from "../../examples/co2.plm";
import birthwtData from "../../examples/data/birthwt.csv";
import co2Data from "../../examples/data/co2.csv";
import sleepData from "../../examples/data/sleepstudy.csv";
import topoData from "../../examples/data/topo.csv";
import wageData from "../../examples/data/wage.csv";
import whitesideData from "../../examples/data/whiteside.csv";
import gasFalling from "../../examples/gas-falling.plm";
import insulation from "../../examples/insulation.plm";
import sleepCurves from "../../examples/sleep-curves.plm";
import sleep from "../../examples/sleep.plm";
import topo from "../../examples/topo.plm";
import wageBySex from "../../examples/wage-by-sex.plm";
import wageGamma from "../../examples/wage-gamma.plm";
import wageSpread from "../../examples/wage-spread.plm";
import wage from "../../examples/wage.plm";

const WAGE_CREDIT = "US Current Population Survey, 1976; Wooldridge (2003)";
const SLEEP_CREDIT = "Belenky and others (2003)";
const GAS_CREDIT = "Whiteside, through the R package MASS";

export const EXAMPLES = [
  { title: "Wages", model: wage, data: wageData, credit: WAGE_CREDIT },
  { title: "Wages by sex", model: wageBySex, data: wageData, credit: WAGE_CREDIT },
  { title: "Wages: gamma, with an interaction", model: wageGamma, data: wageData, credit: WAGE_CREDIT },
  { title: "Wages: changing spread", model: wageSpread, data: wageData, credit: WAGE_CREDIT },
  {
    title: "CO₂: trend and season",
    model: co2,
    data: co2Data,
    credit: "Keeling and Whorf, Scripps Institution of Oceanography",
  },
  { title: "Sleep: subjects", model: sleep, data: sleepData, credit: SLEEP_CREDIT },
  { title: "Sleep: a curve each", model: sleepCurves, data: sleepData, credit: SLEEP_CREDIT },
  { title: "Ground height: a surface", model: topo, data: topoData, credit: "Davis (1973)" },
  { title: "Birth weight: yes or no", model: birthweight, data: birthwtData, credit: "Hosmer and Lemeshow (1989)" },
  {
    title: "Insulation: a smoother",
    model: insulation,
    data: whitesideData,
    credit: GAS_CREDIT,
  },
  { title: "Insulation: a falling curve", model: gasFalling, data: whitesideData, credit: GAS_CREDIT },
];
