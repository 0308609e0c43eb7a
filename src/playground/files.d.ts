// The build turns these files into their text.

declare module "*.csv" {
  const text: string;
  export default text;
}

declare module "*.plm" {
  const text: string;
  export default text;
}
